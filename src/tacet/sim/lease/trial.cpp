#include "tacet/sim/lease/trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "tacet/base/error.hpp"
#include "tacet/machine/detail/step.hpp"
#include "tacet/model/lease_judge.hpp"
#include "tacet/sim/lease/nemesis.hpp"

namespace tacet::sim {
namespace {

using lease::Outcome;

constexpr std::int64_t allowed_drift_ppm = 50'000;
constexpr std::array lock_names{"a", "b"};

std::uint32_t most_members(const MutexSetup& setup) { return std::min(setup.nodes, lease::max_members); }

// Under faults a lease is only 100 mean delays, so that timers race with messages. Without, it is as long as
// 10 s is on a local network.
LeaseCluster::Setup cluster_for(const MutexSetup& setup, const lease::Guards* guards, LeaseFaults faults,
                                Random& random) {
  const MutexTiming& timing = *setup.timing;
  const auto unit =
      static_cast<lease::Span>(timing.delay.mean()) * LeaseCluster::tick_span * (faults.any() ? 1 : 1000);
  const lease::Config config{.members = setup.members.value_or(most_members(setup)),
                             .longest_lease = 150 * unit,
                             .longest_round_trip = 15 * unit,
                             .drift_ppm = allowed_drift_ppm,
                             .usual_lease = 100 * unit,
                             .resend = (faults.any() ? 10 : 1) * unit,
                             .patience = 40 * unit,
                             .timer_step = faults.any() ? unit : unit / 20,
                             .token_block = faults.any() ? lease::Token{16} : lease::Config{}.token_block,
                             .guards = guards};
  return {.config = config,
          .hosts = setup.nodes,
          .delay = timing.delay,
          .fifo = setup.fifo.value_or(true),
          .fresh = faults.any() && random.chance(0.25),
          .drift_ppm = faults.has(LeaseFaultKind::drift) ? setup.drift_ppm.value_or(allowed_drift_ppm) : 0};
}

// `load` clients ask again and again. Faults go on until `entries` requests have been made. Then each client
// must be served once more, every member must vote again, and every voter must forget every name.
class Trial {
 public:
  Trial(const MutexSetup& setup, const lease::Guards* guards, std::uint64_t seed, model::Trace* trace)
      : setup_(setup),
        timing_(*setup.timing),
        random_(seed),
        faults_(setup.faults.some(random_)),
        layout_(cluster_for(setup, guards, faults_, random_)),
        lease_(layout_.config.usual_lease / LeaseCluster::tick_span),
        cluster_(layout_, random_, trace),
        nemesis_(cluster_, layout_, faults_, random_, [this](NodeId host, bool all) { on_down(host, all); }),
        clients_(setup.load),
        accountant_(setup.nodes),
        busy_hosts_(setup.nodes) {
    cluster_.on_event = [this](NodeId host, const lease::Notice& event) { on_event(host, event); };
    cluster_.on_start = [this](NodeId host) { cluster_.later(0, host, [this, host] { reattach(host); }); };
  }

  MutexOutcome run() {
    if (!faults_.any()) cluster_.run_for(lease_);
    const LeaseCluster::Tallies at_start = cluster_.tallies();
    last_progress_ = cluster_.now();
    for (Client& client : clients_) ask_later(client);
    while (outcome_.fault.empty() && finished_ < clients_.size()) {
      if (faulting() && cluster_.now() > setup_.entries * 4 * lease_) end_faults();
      const bool overdue = !faulting() && cluster_.now() > last_progress_ + recovery_time();
      if (overdue || !cluster_.step()) give_up("a client still waits, long after the last fault");
    }
    if (outcome_.fault.empty()) settle();
    for (std::size_t kind = 0; kind < at_start.size(); ++kind) {
      outcome_.tallies.push_back(
          {kinds_of<lease::Message>.at(kind), cluster_.tallies().at(kind) - at_start.at(kind)});
    }
    outcome_.entries = outcome_.lease.grants;
    outcome_.lease.faults = nemesis_.injected();
    if (!faults_.any()) outcome_.figures = accountant_.figures();
    return outcome_;
  }

 private:
  enum class Stage : std::uint8_t { idle, waiting, holding };

  struct Client {
    Stage stage = Stage::idle;
    NodeId host = 0;
    std::size_t lock = 0;
    lease::Ask ask;
    lease::Ticket ticket;
    // Its agent is up and knows of its request.
    bool attached = false;
    // Changes with the stage, which cancels what was planned.
    std::uint64_t turn = 0;
    // This request was made after the faults had ended.
    bool last = false;
  };

  bool faulting() const { return faults_.any() && !faults_ended_; }
  Ticks recovery_time() const { return (10 * lease_) + timing_.delay.to_ticks(timing_.hold); }
  std::uint32_t number_of(const Client& client) const {
    return static_cast<std::uint32_t>(&client - clients_.data());
  }
  double time() const { return timing_.delay.to_units(cluster_.now()); }

  void end_faults() {
    faults_ended_ = true;
    last_progress_ = cluster_.now();
    nemesis_.stop();
  }

  void give_up(const char* why) {
    outcome_.fault = why;
    outcome_.stuck = true;
  }

  void settle() {
    cluster_.run_for(recovery_time());
    for (NodeId member = 0; member < layout_.config.members && outcome_.fault.empty(); ++member) {
      const lease::LeasedMajority& agent = *cluster_.agent(member);
      if (agent.phase() != lease::Phase::voting) give_up("a member cannot vote, long after the last fault");
      if (!agent.locks().empty() || !agent.tickets().empty())
        give_up("a member still remembers an idle name");
    }
  }

  void plan(Client& client, Ticks delay, NodeId where, void (Trial::*action)(Client&)) {
    cluster_.later(delay, where, [this, &client, action, turn = client.turn] {
      if (client.turn == turn) (this->*action)(client);
    });
  }

  void ask_later(Client& client) {
    client.stage = Stage::idle;
    ++client.turn;
    plan(client, faulting() ? random_.below(lease_ >> random_.between(1, 6)) : 0, no_node, &Trial::choose);
  }

  void choose(Client& client) {
    if (faults_.any() ? client.last : requests_ == setup_.entries) {
      ++finished_;
      return;
    }
    do {
      client.host = static_cast<NodeId>(random_.below(setup_.nodes));
    } while (!faults_.any() && busy_hosts_[client.host]);
    client.lock = faults_.any() && random_.chance(0.15) ? 1 : 0;
    client.ask = {.name = lock_names.at(client.lock),
                  .lease = layout_.config.usual_lease,
                  .who = std::to_string(client.host)};
    client.last = faults_ended_;
    if (faulting()) vary(client.ask);
    if (++requests_ == setup_.entries && faulting()) end_faults();
    if (!faults_.any()) {
      busy_hosts_[client.host] = true;
      accountant_.requested(client.host, time());
    }
    client.stage = Stage::waiting;
    client.attached = false;
    plan(client, 0, client.host, &Trial::attach);
  }

  void vary(lease::Ask& ask) {
    const auto usual = static_cast<std::uint64_t>(ask.lease);
    if (random_.chance(0.25)) ask.mode = lease::Mode::shared;
    if (random_.chance(0.3)) ask.lease = static_cast<lease::Span>(random_.between(usual / 2, usual * 3 / 2));
    if (random_.chance(0.2))
      ask.wait = random_.chance(0.5) ? 0 : static_cast<lease::Span>(random_.below(usual));
    if (random_.chance(0.03)) ask.hold_at_least = static_cast<lease::Span>(random_.below(2 * usual));
  }

  // Makes the request known to the host's agent, if that is up.
  void attach(Client& client) {
    if (client.attached || cluster_.agent(client.host) == nullptr) return;
    client.attached = true;
    if (client.stage == Stage::holding) {
      ++outcome_.lease.adoptions;
      cluster_.adopt(client.host, client.ticket);
      return;
    }
    asking_ = &client;
    client.ticket.place.id = {};
    const lease::RequestId id = cluster_.acquire(client.host, client.ask);
    client.ticket.place.id = id;
    asking_ = nullptr;
  }

  void reattach(NodeId host) {
    for (Client& client : clients_) {
      if (client.stage != Stage::idle && client.host == host) attach(client);
    }
  }

  void on_down(NodeId host, bool clients_die) {
    for (Client& client : clients_) {
      if (client.stage == Stage::idle || client.host != host) continue;
      if (client.attached && client.stage == Stage::waiting) {
        client.ask.stamp = cluster_.agent(host)->ticket(client.ticket.place.id)->place.stamp;
      }
      client.attached = false;
      if (clients_die) leave(client);
    }
  }

  void leave(Client& client) {
    judges_.at(client.lock).leave(number_of(client));
    if (client.attached) cluster_.release(client.host, client.ticket.place.id);
    if (!faults_.any()) {
      busy_hosts_[client.host] = false;
      accountant_.left(time());
    }
    ask_later(client);
  }

  Client& client_of(NodeId host, lease::RequestId id) {
    const auto found = std::ranges::find_if(clients_, [&](const Client& client) {
      return client.stage != Stage::idle && client.host == host && client.ticket.place.id == id;
    });
    ensure(found != clients_.end() || asking_ != nullptr, "every outcome is for a request that is open");
    return found != clients_.end() ? *found : *asking_;
  }

  void on_event(NodeId host, const lease::Notice& event) {
    Client& client = client_of(host, event.id);
    model::LeaseJudge& judge = judges_.at(client.lock);
    const lease::Time now = static_cast<lease::Time>(cluster_.now()) * LeaseCluster::tick_span;
    const lease::Time until = cluster_.true_time(host, event.valid_until);
    auto fault = model::LeaseFault::none;
    if (event.outcome == Outcome::granted) {
      fault = judge.enter(now, number_of(client), client.ask.mode, event.token, until);
      enter(client, *cluster_.agent(host)->ticket(event.id));
    } else if (event.outcome == Outcome::extended) {
      fault = judge.extend(now, number_of(client), until);
      client.ticket.valid_until = event.valid_until;
    } else if (event.outcome == Outcome::lost) {
      ++outcome_.lease.lost_leases;
      plan(client, 0, host, &Trial::leave);
    } else {
      ++outcome_.lease.refusals;
      ask_later(client);
    }
    if (fault != model::LeaseFault::none && outcome_.fault.empty()) outcome_.fault = to_text(fault);
  }

  void enter(Client& client, const lease::Ticket& ticket) {
    ++outcome_.lease.grants;
    last_progress_ = cluster_.now();
    client.stage = Stage::holding;
    client.ticket = ticket;
    if (!faults_.any()) accountant_.entered(client.host, time());
    const Ticks stay =
        faulting() ? random_.below((2 * lease_) >> random_.below(8)) : timing_.delay.to_ticks(timing_.hold);
    plan(client, stay, client.host, &Trial::leave);
  }

  const MutexSetup& setup_;
  const MutexTiming& timing_;
  Random random_;
  LeaseFaults faults_;
  LeaseCluster::Setup layout_;
  Ticks lease_;
  LeaseCluster cluster_;
  LeaseNemesis nemesis_;
  std::vector<Client> clients_;
  // The client whose request has no id yet, since `acquire` has not returned.
  Client* asking_ = nullptr;
  std::array<model::LeaseJudge, lock_names.size()> judges_;
  Accountant accountant_;
  std::vector<bool> busy_hosts_;
  std::uint64_t requests_ = 0;
  std::size_t finished_ = 0;
  Ticks last_progress_ = 0;
  bool faults_ended_ = false;
  MutexOutcome outcome_;
};

class LeaseExperiment final : public MutexExperiment {
 public:
  LeaseExperiment(const MutexSetup& setup, const lease::Guards* guards) : setup_(setup), guards_(guards) {
    if (setup.members == 0U || setup.members > most_members(setup)) {
      throw UsageError(fmt::format("of {} nodes, 1 to {} can be voting members, not {}", setup.nodes,
                                   most_members(setup), *setup.members));
    }
  }

  MutexOutcome run(std::uint64_t seed, model::Trace* trace) const override {
    MutexOutcome outcome = Trial(setup_, guards_, seed, trace).run();
    if (trace != nullptr) trace->outcome = fmt::format("{} grants, none in conflict", outcome.entries);
    return outcome;
  }

 private:
  const MutexSetup& setup_;
  const lease::Guards* guards_ = nullptr;
};

}  // namespace

MutexAlgorithm lease_algorithm(const faulty::LeaseVariant& variant) {
  MutexAlgorithm algorithm{.info = {variant.name, variant.summary},
                           .most_nodes = 1000,
                           .usual_timing = MutexTiming{.delay = Delay::uniform(0.5, 1.5)}};
  algorithm.prepare = [guards = variant.guards](const MutexSetup& setup) {
    return std::make_unique<LeaseExperiment>(setup, guards);
  };
  return algorithm;
}

}  // namespace tacet::sim
