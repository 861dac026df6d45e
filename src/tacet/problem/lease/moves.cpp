#include "tacet/problem/lease/moves.hpp"

namespace tacet::lease {
namespace {

using check::Envelope;

// Long enough for a restart's wait, a replacement, and the lease of every dead request, one after another.
constexpr Span ticks_to_recover = 24;
// More than a search can use.
constexpr Token tokens_an_era = 1000;

bool is_greeting(const Envelope* sent) { return sent->text.starts_with(Greeting::kind); }

}  // namespace

void Moves::list() {
  if (std::ranges::any_of(x_.now.flight, [&](const Envelope* sent) { return !frozen(sent->to); }))
    x_.awaits(1);
  if (ledger_.ended != 0) return recover();
  if (deliveries() > bounds_.lagging) return;
  for (NodeId node = 0; node < x_.size(); ++node) {
    if (retired(node)) continue;
    if (!frozen(node)) request(node);
    duties(node);
    if (frozen(node)) continue;
    agent_faults(node);
    client_faults(node);
    orders(node);
  }
  cluster_faults();
  time();
}

void Moves::prepare() {
  for (NodeId node = 0; node < bounds_.members + bounds_.candidates; ++node) {
    start(node);
    while (next(node).writing) give(node, Host::Write{});
  }
  warm_up();
  if (!bounds_.warm || !bounds_.uneven) return;
  take_down(0, false);
  start(0);
  warm_up();
}

void Moves::warm_up() {
  const auto votes = [](const check::Local* member) { return view_of(member).phase == Phase::voting; };
  // Members that never settle are left for the search to blame.
  int deliveries_left = 10'000;
  for (Span ticks = 0; ticks < ticks_to_recover; ++ticks, tick(no_node)) {
    for (NodeId node = 0; node < x_.size(); ++node) {
      while (next(node).writing) give(node, Host::Write{});
    }
    while (!x_.next.flight.empty()) {
      if (--deliveries_left == 0) return;
      x_.deliver(*x_.next.flight.front());
    }
    if (!bounds_.warm || std::all_of(x_.next.nodes.begin(), x_.next.nodes.begin() + bounds_.members, votes))
      return;
  }
}

// Offers one link more than may lag, so that any choice of those can be the ones left. Returns how many.
std::uint32_t Moves::deliveries() {
  std::uint32_t links = 0;
  const std::uint32_t most = ledger_.ended != 0 ? 0 : bounds_.lagging;
  for (std::size_t index = 0; index < x_.now.flight.size() && links <= most; ++index) {
    const Envelope& envelope = *x_.now.flight[index];
    if (!x_.now.heads_queue(index) || frozen(envelope.to)) continue;
    offer([&] { x_.deliver(envelope); }, "deliver {} -> {}", envelope.from, envelope.to);
    ++links;
  }
  return links;
}

void Moves::request(NodeId node) {
  const View& host = at(node);
  if (node >= bounds_.requesters || record(node).requests == bounds_.entries) return;
  if (!host.up() || host.waits || !host.holds.empty()) return;
  const Mode mode = node + bounds_.shared >= bounds_.requesters ? Mode::shared : Mode::exclusive;
  const Host::Spawn spawn{record(node).requests,
                          {.name = "x",
                           .mode = mode,
                           .lease = lease_ticks,
                           .wait = bounds_.attempts ? 0 : never,
                           .hold_at_least = node == 0 && record(node).requests == 0 ? bounds_.hold : 0}};
  offer([&] { give(node, spawn); }, "acquire {}", node);
}

void Moves::finish(NodeId node, Host::End how) {
  give(node, Host::Finish{record(node).requests - 1U, how}, how);
}

// What must happen sooner or later.
void Moves::duties(NodeId node) {
  if (frozen(node)) {
    return offer([&] { change([&](Ledger& ledger) { ledger.frozen ^= 1U << node; }); }, "thaw {}", node);
  }
  const View& host = at(node);
  if (host.writing && (!bounds_.full_disks || ledger_.ended != 0))
    offer([&] { give(node, Host::Write{}); }, "write {}", node);
  if (host.stall != Host::Stall::none) offer([&] { give(node, Host::Stall::none); }, "resume {}", node);
  if (!host.holds.empty() && host.stall != Host::Stall::pause) {
    offer([&] { finish(node, bounds_.patient_clients ? Host::End::confirm : Host::End::release); },
          "release {}", node);
  }
  if (!host.up() && !retired(node)) offer([&] { start(node); }, "restart {}", node);
  for (NodeId other = node + 1; other < x_.size(); ++other) {
    if (x_.now.ledger->is_cut(node, other) && !frozen(other))
      offer([&] { toggle_link(node, other); }, "mend {} {}", node, other);
  }
}

void Moves::start(NodeId node) {
  x_.lose_all([&](const Envelope& sent) { return sent.from == node; });
  const std::uint8_t era = x_.next.ledger->record.as<Ledger>().era;
  give(node,
       Host::Start{(x_.next.nodes[node]->record.as<Record>().starts * 10U) + node + 1, era * tokens_an_era},
       era);
  for (NodeId other = 0; other < x_.size(); ++other) {
    if (other == node || !next(other).up() || x_.next.ledger->is_cut(node, other)) continue;
    x_.tell(other, {.kind = Event::Kind::link_down, .peer = node});
    open_link(node, other);
  }
}

bool Moves::pass_greeting(NodeId from, NodeId to) {
  const auto first = std::ranges::find_if(
      x_.next.flight, [&](const Envelope* sent) { return sent->from == from && sent->to == to; });
  if (first == x_.next.flight.end() || !is_greeting(*first)) return false;
  x_.deliver_unseen(**first);
  return true;
}

void Moves::pass_greetings() {
  const std::uint8_t frozen = x_.next.ledger->record.as<Ledger>().frozen;
  for (std::size_t index = 0; index < x_.next.flight.size();) {
    const Envelope& sent = *x_.next.flight[index];
    const bool passes = is_greeting(&sent) && x_.next.heads_queue(index) && (frozen >> sent.to & 1U) == 0;
    index = passes && pass_greeting(sent.from, sent.to) ? 0 : index + 1;
  }
}

// The greetings with which a link opens cross at once.
void Moves::open_link(NodeId a, NodeId b) {
  x_.tell_both(a, b, Event::Kind::link_up);
  for (bool more = true; more;) {
    more = pass_greeting(b, a);
    more = pass_greeting(a, b) || more;
  }
}

void Moves::toggle_link(NodeId a, NodeId b) {
  const Event::Kind news = x_.toggle_link(a, b);
  if (at(a).up() && at(b).up()) news == Event::Kind::link_up ? open_link(a, b) : x_.tell_both(a, b, news);
}

bool Moves::quiet_but_for(NodeId stalled) const {
  const auto still = [&](NodeId node) { return node == stalled || frozen(node); };
  for (NodeId node = 0; node < x_.size() && !bounds_.full_disks; ++node) {
    if (!still(node) && at(node).writing) return false;
  }
  return std::ranges::all_of(x_.now.flight,
                             [&](const Envelope* sent) { return still(sent->from) || still(sent->to); });
}

// The clients of a stalled agent go on.
void Moves::tick(NodeId stalled) {
  check::Globals globals = *x_.next.ledger;
  ++globals.time;
  x_.set_globals(globals);
  change([](Ledger& ledger) { ledger.left.ticks -= ledger.left.ticks > 0 ? 1 : 0; });
  for (NodeId node = 0; node < x_.size(); ++node) {
    const Host::Tick how = frozen(node)      ? Host::Tick::frozen
                           : node == stalled ? Host::Tick::clients
                                             : Host::Tick::all;
    give(node, how, how);
  }
}

void Moves::time() {
  if (ledger_.left.ticks == 0) {
    const auto end = [&](Ledger& ledger) {
      ledger.left = {};
      ledger.ended = static_cast<std::uint8_t>(x_.now.ledger->time + 1);
    };
    if (quiet_but_for(no_node)) offer([&] { change(end); }, "faults end");
    return;
  }
  if (quiet_but_for(no_node)) offer([&] { tick(no_node); }, "tick all");
  for (NodeId node = 0; node < x_.size() && ledger_.left.stalls > 0; ++node) {
    if (at(node).up() && quiet_but_for(node))
      fault(&FaultBudget::stalls, [&] { tick(node); }, "tick without {}", node);
  }
}

void Moves::recover() {
  const auto settled = [&](const check::Local* node) {
    const View& host = view_of(node);
    return retired(node->node) ||
           (!host.waits && host.up() && (host.phase == Phase::voting || !host.has_seat));
  };
  if (ledger_.frozen == 0 && std::ranges::all_of(x_.now.nodes, settled)) return;
  deliveries();
  for (NodeId node = 0; node < x_.size(); ++node) duties(node);
  retire_a_twin();
  if (x_.moves() == 0 && x_.now.ledger->time + 1 >= ledger_.ended + ticks_to_recover + bounds_.hold) {
    return x_.blame_state(check::Verdict::deadlock,
                          "long after the faults end, a client still waits or a member cannot vote");
  }
  offer([&] { tick(no_node); }, "tick all");
}

}  // namespace tacet::lease
