#include "tacet/problem/lease/host.hpp"

#include <algorithm>
#include <numeric>

namespace tacet::lease {
namespace {

using Command = Claim::Command;
using Kind = News::Kind;

constexpr TimerId clients_timer = 1;
constexpr NodeId its_agent = 0;

}  // namespace

Stored Host::formed(const std::vector<std::string>& peers, Peer seat) {
  std::vector<std::uint64_t> identities(peers.size());
  std::iota(identities.begin(), identities.end(), 1);
  return {{.identity = identities.at(seat), .joined = true},
          Membership::unformed(peers).founded_by(identities)};
}

Host::Host(Setup setup) : setup_(std::move(setup)), node_(setup_.node), disk_(setup_.disk) {}

void Host::take(const Site& site, const Spawn& spawn, Out& out) {
  Process& process = processes_.emplace_back(Process{spawn.client, Client(setup_.patience)});
  process.open = up_;
  if (up_) process.client.link_up(site, its_agent, client_out_);
  process.client.on(site, spawn.request, client_out_);
  flush(process);
  run_clients(site, out);
  settle(site, out);
}

void Host::take(const Site& site, Finish finish, Out& out) {
  const auto process = std::ranges::find(processes_, finish.client, &Process::id);
  if (process != processes_.end()) process->end = finish.how;
  take(site, Tick::clients, out);
}

void Host::take(const Site& site, Stall stall, Out& out) {
  stall_ = stall;
  take(site, Tick::clients, out);
}

void Host::take(const Site& site, Start start, Out& out) {
  Node::Setup setup = setup_.node;
  setup.config.run = start.run;
  setup.config.token_floor = start.token_floor;
  node_ = Node(std::move(setup));
  up_ = true;
  node_.on_restart(site, disk_, out);
  run_clients(site, out);
  fire(site, 0, out);
}

void Host::take(const Site& /*site*/, const Configure& configure, Out& /*out*/) {
  setup_.node.address = configure.address;
  setup_.node.peers = configure.peers;
}

void Host::take(const Site& site, Freeze freeze, Out& out) {
  frozen_at_ = time_at(site);
  lag_ += freeze.span;
  out.holds_changed = true;
}

void Host::take(const Site& site, const local::Order& order, Out& out) {
  if (up_) node_.on(site, Node::Order{.session = ~Session{0}, .order = order}, out);
  settle(site, out);
}

void Host::take(const Site& site, Stop stop, Out& out) {
  node_.on(site, stop, out);
  if (out.stored) writing_ = std::exchange(out.stored, std::nullopt);
  take(site, Crash{.keeps_write = true}, out);
}

void Host::take(const Site& site, Crash crash, Out& out) {
  if (writing_ && crash.keeps_write) disk_ = *writing_;
  writing_.reset();
  node_ = Node(setup_.node);
  up_ = false;
  for (Process& process : processes_) {
    process.open = false;
    process.calls.clear();
  }
  run_clients(site, out);
}

void Host::take(const Site& site, Write /*write*/, Out& out) {
  disk_ = std::exchange(writing_, std::nullopt).value();
  node_.on_stored(site, out);
  settle(site, out);
}

void Host::take(const Site& site, Tick tick, Out& out) {
  if (tick == Tick::frozen) {
    ++lag_;
    return;
  }
  if (tick == Tick::all) fire(site, 0, out);
  run_clients(site, out);
  settle(site, out);
}

void Host::fire(const Site& site, TimerId id, Out& out) {
  if (id == clients_timer) run_clients(site, out);
  if (id != clients_timer && up_) node_.on_timer(site, out);
  settle(site, out);
}

void Host::link_up(const Site& site, NodeId peer, Out& out) {
  if (up_) node_.link_up(own_time(site), peer, out);
  settle(own_time(site), out);
}

void Host::link_down(const Site& site, NodeId peer, Out& out) {
  if (up_) node_.link_down(own_time(site), peer, out);
  settle(own_time(site), out);
}

bool Host::has_waiter() const {
  return std::ranges::find(processes_, Process::Stage::waiting, &Process::stage) != processes_.end();
}

void Host::add_holds(std::vector<Hold>& holds) const {
  for (const Process& process : processes_) {
    if (process.stage == Process::Stage::waiting || process.stage == Process::Stage::leaving) continue;
    const Claim& claim = process.claim();
    const bool alive = claim.command == Command::run || claim.command == Command::terminate;
    holds.push_back({setup_.self, process.id, claim.request.name, claim.request.mode,
                     claim.ticket.valid_until + lag_, alive && stall_ != Stall::pause,
                     is_stale(claim.ticket.valid_until, claim.ticket.lease)});
  }
}

// Whoever claims an address answers at it, as twins can behind name servers that disagree.
void Host::dial(const Site& site, NodeId link, const std::string& address, Out& out) {
  if (node_.links().at(link).answers_at.empty() && node_.dials(address))
    node_.on(site, Node::Reached{link, address}, out);
}

// Carries out what the agent has asked of its own host.
void Host::settle(const Site& site, Out& out) {
  if (out.reviewed && up_) {
    for (const auto& [id, link] : node_.links()) {
      if (link.heard) dial(site, id, link.heard->address, out);
    }
    std::erase_if(out.sends, [&](const auto& sent) {
      return setup_.greets_once && std::holds_alternative<Greeting>(sent.message) &&
             node_.links().at(sent.to).peer != nobody;
    });
  }
  if (!out.replies.empty()) run_clients(site, out);
  if (!out.stored) return;
  writing_ = std::exchange(out.stored, std::nullopt);
  out.began_write = true;
  if (!setup_.slow_disk) take(site, Write{}, out);
}

void Host::run_clients(const Site& site, Out& out) {
  do {
    route_replies(site, out);
    for (auto process = processes_.begin(); process != processes_.end();) {
      if (stall_ != Stall::pause && process->end != End::die) advance(site, *process, out);
      process = serve(site, *process, out) ? process + 1 : processes_.erase(process);
    }
  } while (!out.replies.empty());
  out.holds_changed = true;
  Time due = never;
  for (const Process& process : processes_) due = std::min(due, process.client.next_due());
  if (due != never && stall_ != Stall::pause) out.set_timer(ticks_until(due, time_at(site)), clients_timer);
}

void Host::route_replies(const Site& site, Out& out) {
  for (Agent::Reply& sent : out.replies) {
    const auto process = std::ranges::find(processes_, sent.session, &Process::id);
    if (process == processes_.end() || process->client.claims().empty()) continue;
    if (const auto* granted = std::get_if<local::Granted>(&sent.reply)) {
      process->promised = granted->ticket.valid_until;
    } else if (const auto* extended = std::get_if<local::Extended>(&sent.reply)) {
      ensure(time_at(site) < process->promised, "no lease is extended after its end");
      process->promised = extended->valid_until;
      const Ticket& ticket = process->claim().ticket;
      if (ticket.token != 0)
        out.news.push_back({Kind::renewed, process->id, ticket.token, ticket.mode,
                            is_stale(extended->valid_until, ticket.lease)});
    }
    process->replies.push_back(std::move(sent.reply));
  }
  out.replies.clear();
}

// What lock::Claims::advance() does with a real socket.
void Host::advance(const Site& site, Process& process, Out& out) {
  Client& client = process.client;
  bool granted = false;
  if (stall_ != Stall::socket) {
    for (local::Reply& reply : process.replies) {
      granted = granted || std::holds_alternative<local::Granted>(reply);
      std::visit([&](auto& kind) { client.on(site, its_agent, std::move(kind), client_out_); }, reply);
    }
    process.replies.clear();
    if (client.connected() && !process.open) client.link_down(site, its_agent, client_out_);
  }
  if (time_at(site) >= client.dial_at()) {
    client_out_.sends.clear();
    process.open = up_;
    up_ ? client.link_up(site, its_agent, client_out_) : client.link_down(site, its_agent, client_out_);
  }
  client.on_timer(site, client_out_);
  if (process.stage != Process::Stage::leaving) act(site, process, out);
  if (granted && process.stage == Process::Stage::waiting) out.note("stale grant");
  flush(process);
}

// Gives the client its inputs, and reports what it has decided.
void Host::act(const Site& site, Process& process, Out& out) {
  using enum Process::Stage;
  const Claim& claim = process.claim();
  const local::ClaimId id = claim.request.id;
  const auto become = [&](Process::Stage stage, Kind kind) {
    process.stage = stage;
    out.news.push_back({kind, process.id, claim.ticket.token, claim.request.mode,
                        is_stale(claim.ticket.valid_until, claim.ticket.lease)});
  };
  if (process.stage == waiting && claim.stage == Claim::Stage::held) {
    ensure(time_at(site) < claim.ticket.valid_until, "no client enters after the end of its lease");
    become(entered, Kind::entered);
    if (stall_ == Stall::pause_at_entry) stall_ = Stall::pause;
    if (stall_ == Stall::pause) return;
  } else if (process.stage == waiting && claim.stage == Claim::Stage::ended) {
    ensure(claim.ending != local::Ending::lost, "a waiter whose grant is stale asks again");
    become(waiting, claim.ending == local::Ending::busy ? Kind::busy : Kind::refused);
    process.end = End::release;
  }
  if (process.stage == entered) {
    process.client.on(site, Client::Start{id}, client_out_);
    process.stage = started;
    if (claim.command == Command::run && claim.ticket.hold_until > time_at(site)) {
      become(started, Kind::held);
      const Span since_entry = claim.request.hold_at_least - (claim.ticket.hold_until - time_at(site));
      out.news.back().hold = setup_.node.config.shortened(claim.request.hold_at_least) - since_entry;
    }
  }
  if (process.end == End::abort) process.client.on(site, Client::Abort{id}, client_out_);
  if (process.stage == started && claim.stage == Claim::Stage::ended) become(started, Kind::lost);
  if (process.stage == started && claim.command == Command::terminate) become(stopping, Kind::stopping);
  const bool dead = claim.command == Command::kill || claim.command == Command::none;
  if ((process.stage == started || process.stage == stopping) && dead) {
    out.note(claim.command == Command::kill ? "kill" : "late start");
    become(stopped, Kind::stopped);
  }
  if (process.end != End::release && process.end != End::confirm) return;
  process.stage = leaving;
  process.client.on(site, local::Release{id, process.end == End::confirm}, client_out_);
}

void Host::flush(Process& process) {
  if (process.open) {
    for (auto& sent : client_out_.sends) process.calls.push_back(std::move(sent.message));
  }
  client_out_.sends.clear();
  client_out_.changed.clear();
}

// Lets the agent read the process's socket. False if the process has exited.
bool Host::serve(const Site& site, Process& process, Out& out) {
  if (stall_ == Stall::socket && process.end != End::die) return true;
  for (local::Call& call : process.calls) {
    if (std::holds_alternative<local::Resume>(call)) out.news.push_back({Kind::adopted, process.id});
    node_.on(site, Agent::Call{process.id, std::move(call), setup_.who}, out);
  }
  process.calls.clear();
  const bool done = process.end == End::release || process.client.claims().empty();
  if (process.end != End::die && (process.stage != Process::Stage::leaving || !done)) return true;
  if (process.open) node_.on(site, Agent::Hangup{process.id}, out);
  return false;
}

}  // namespace tacet::lease
