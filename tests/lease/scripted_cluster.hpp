#pragma once

// Agents with their real settings in the simulator, on which a test scripts its own requests and faults.

#include <map>
#include <numeric>
#include <optional>

#include "tacet/protocol/lease/leased_majority.hpp"
#include "tacet/sim/detail/nodes.hpp"
#include "tacet/sim/simulation.hpp"

template <>
struct tacet::ContractFor<tacet::lease::LeasedMajority> {
  struct Type : OwnContract<lease::LeasedMajority> {
    using Outputs = lease::Out;
  };
};

namespace tacet::lease {

class ScriptedCluster : sim::AnyWorkload {
 public:
  static constexpr Span tick_span = 1000;

  struct Options {
    std::uint32_t members = 3;
    NodeId askers = 0;
    std::uint64_t seed = 1;
    bool fresh = false;
    Token token_floor = 0;
    sim::Delay delay = sim::Delay::uniform(0.5, 1.5);
  };

  struct Client {
    NodeId host = 0;
    RequestId id;
  };

  struct History {
    // The last outcome, with extensions left out.
    std::optional<Outcome> outcome;
    Time when = 0;
    Ticket ticket;
  };

  explicit ScriptedCluster(const Options& options)
      : options_(options),
        random_(options.seed, 2),
        hosts(sim::protocol_of<LeasedMajority>({.name = "leased-majority", .needs = LeasedMajority::needs},
                                               [this](const Site& site) { return make(site.self); }),
              {.nodes = options.members + options.askers,
               .unlinked = true,
               .fifo = true,
               .delay = options.delay,
               .machine_ticks = tick_span,
               .seed = options.seed},
              *this) {
    for (NodeId host = 0; host < hosts.size(); ++host) {
      hosts.clock(host).offset = random_.below(second);
      if (host < options.members && !options.fresh) hosts.disk(host) = wire::to_bytes(Stored{host + 1, true});
    }
    hosts.start();
    for (NodeId member = 0; member < options.members; ++member) {
      for (NodeId host = member + 1; host < hosts.size(); ++host) {
        hosts.later(0, no_node, [this, member, host] { hosts.connect(member, host); });
      }
    }
    if (!options.fresh) run(second);
  }

  static constexpr Ticks ticks(Span span) { return span / tick_span; }
  Time now() const { return static_cast<Time>(hosts.now()) * tick_span; }
  Time clock(NodeId host) const { return static_cast<Time>(hosts.reading(host)); }
  void run(Span span = 20 * millisecond) { hosts.run_for(ticks(span)); }
  const LeasedMajority& agent(NodeId host) const { return hosts.machine<LeasedMajority>(host); }

  Client ask(NodeId host, Ask ask = {.name = "x"}) {
    give(host, std::move(ask));
    return {host, agent(host).last_request()};
  }
  Client ask_and_run(NodeId host, Ask wanted = {.name = "x"}) {
    const Client client = ask(host, std::move(wanted));
    run();
    return client;
  }
  void release(const Client& client) { give(client.host, Leave{client.id}); }
  void adopt(const Client& client) { give(client.host, Adopt{of(client).ticket}); }
  const History& of(const Client& client) { return histories_[client.id]; }
  Token token(const Client& client) { return of(client).ticket.token; }
  bool waits(const Client& client) { return !of(client).outcome; }
  bool holds(const Client& client) {
    return of(client).outcome == Outcome::granted && of(client).ticket.valid_until > clock(client.host);
  }
  Phase phase(NodeId host) const { return agent(host).phase(); }

  void restart(NodeId host, bool orderly = false) {
    if (orderly) {
      give(host, Stop{});
      hosts.flush(host);
    }
    hosts.crash(host, orderly ? 2 * options_.delay.mean() : 0);
    run();
    hosts.restart(host);
  }
  void wipe(NodeId host) {
    hosts.crash(host);
    hosts.disk(host).reset();
    hosts.restart(host);
  }
  void partition(NodeId a, NodeId b, Span span) {
    hosts.block(a, b, ticks(span));
    hosts.block(b, a, ticks(span));
  }
  std::uint64_t messages() const { return std::reduce(hosts.sent().begin(), hosts.sent().end()); }

 private:
  LeasedMajority make(NodeId host) {
    return LeasedMajority({.self = host,
                           .members = options_.members,
                           .run = random_.between(1, std::uint64_t{1} << 48U),
                           .token_floor = options_.token_floor});
  }

  void give(NodeId host, const LeasedMajority::Input& input) { hosts.step(host, Event::given(input), ""); }

  void hear(NodeId host, AnyRef outputs) override {
    for (const Notice& notice : outputs.as<Out>().notices) {
      History& history = histories_[notice.id];
      if (const Ticket* ticket = agent(host).ticket(notice.id)) history.ticket = *ticket;
      if (on_notice) on_notice(host, notice);
      if (notice.outcome == Outcome::extended) continue;
      history.outcome = notice.outcome;
      history.when = now();
    }
  }

  Options options_;
  Random random_;
  std::map<RequestId, History> histories_;

 public:
  // It must cause no step.
  std::function<void(NodeId, const Notice&)> on_notice;
  sim::Simulation hosts;
};

}  // namespace tacet::lease
