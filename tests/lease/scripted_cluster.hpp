#pragma once

// A simulated cluster with the agents' real settings, on which a test scripts its own faults.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tacet/sim/lease/cluster.hpp"

namespace tacet::lease {

class ScriptedCluster {
 public:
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
      : random_(options.seed),
        hosts({.config = {.members = options.members, .token_floor = options.token_floor},
               .hosts = options.members + options.askers,
               .delay = options.delay,
               .fresh = options.fresh},
              random_) {
    hosts.on_event = [this](NodeId host, const Notice& event) {
      History& history = histories_[event.id];
      if (const Ticket* ticket = hosts.agent(host)->ticket(event.id)) history.ticket = *ticket;
      if (event.outcome == Outcome::extended) return;
      history.outcome = event.outcome;
      history.when = now();
    };
    if (!options.fresh) run(second);
  }

  static constexpr Ticks ticks(Span span) { return span / sim::LeaseCluster::tick_span; }
  Time now() const { return static_cast<Time>(hosts.now()) * sim::LeaseCluster::tick_span; }
  void run(Span span = 20 * millisecond) { hosts.run_for(ticks(span)); }

  Client ask(NodeId host, Ask ask = {.name = "x"}) { return {host, hosts.acquire(host, std::move(ask))}; }
  Client ask_and_run(NodeId host, Ask wanted = {.name = "x"}) {
    const Client client = ask(host, std::move(wanted));
    run();
    return client;
  }
  void release(const Client& client) { hosts.release(client.host, client.id); }
  const History& of(const Client& client) { return histories_[client.id]; }
  Token token(const Client& client) { return of(client).ticket.token; }
  bool waits(const Client& client) { return !of(client).outcome; }
  bool holds(const Client& client) {
    return of(client).outcome == Outcome::granted && of(client).ticket.valid_until > hosts.clock(client.host);
  }
  Phase phase(NodeId host) const { return hosts.agent(host)->phase(); }

  void restart(NodeId host, bool orderly = false) {
    orderly ? hosts.stop(host) : hosts.crash(host);
    run();
    hosts.start(host);
  }
  void partition(NodeId a, NodeId b, Span span) {
    hosts.block(a, b, ticks(span));
    hosts.block(b, a, ticks(span));
  }
  std::uint64_t messages() const {
    std::uint64_t sum = 0;
    for (const std::uint64_t count : hosts.tallies()) sum += count;
    return sum;
  }

 private:
  Random random_;
  std::map<RequestId, History> histories_;

 public:
  sim::LeaseCluster hosts;
};

}  // namespace tacet::lease
