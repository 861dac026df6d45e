#pragma once

// The leased lock in the checker. Between two ticks, requests, deliveries, writes and faults happen in every
// order that `lagging` allows. A tick waits for all deliveries and writes, except those of a stalled host.
// After the last tick everything is mended, and one fixed schedule must serve all who still wait.

#include <fmt/core.h>

#include "tacet/check/expansion.hpp"
#include "tacet/problem/lease/host.hpp"

namespace tacet::lease {

// A vote counts only within the tick of its request, and a holder renews at every tick.
inline constexpr Span lease_ticks = 2;

// The hosts are the first members, then those that may become members, and then a twin of the last member.
// The first `requesters` each ask `entries` times. The last `shared` of those ask for a shared lock.
struct Bounds {
  NodeId members, candidates;
  std::uint32_t requesters, entries, shared;
  bool attempts;
  // The minimum hold of the first host.
  Span hold;
  // How many one-way links may lag at once. While more have messages, nothing happens but deliveries.
  std::uint32_t lagging;
  // Without stalls, a client does not wait for an agent that is down, which keeps the search small.
  bool patient_clients;
  bool livelocks;
  // The members begin the search voting.
  bool warm;
  // The first member then crashes, and comes back with a higher token counter.
  bool uneven;
  // A greeting arrives as soon as it heads its link.
  bool prompt_greetings;
  // No write ends until the faults do.
  bool full_disks;
  // Nothing can make a free lock look busy.
  bool faultless;
  // Each member's, as it was before the search.
  std::vector<Stored> disks;
};

// How much may still go wrong.
struct FaultBudget {
  std::uint8_t ticks, crashes, stops, wipes, cuts, stalls, client_stalls, freezes, restores, twins, rebuilds,
      changes;
};

struct Ledger {
  History history;
  FaultBudget left;
  // One more than the time at which the faults ended, or 0.
  std::uint8_t ended;
  // It stands for the wall clock, and moves only where that matters.
  std::uint8_t era;
  // A bit for each host.
  std::uint8_t frozen, retired;
};

struct Record {
  std::uint8_t starts, requests;
};

struct View : check::Summary {
  Phase phase = Phase::stopped;
  bool writing = false, has_state = false, waits = false, has_seat = false;
  Host::Stall stall = Host::Stall::none;
  std::vector<Hold> holds;
  Membership membership;

  bool up() const { return phase != Phase::stopped; }
};

inline const View& view_of(const check::Local* local) { return static_cast<const View&>(*local->summary); }

// The moves from one state.
class Moves {
 public:
  Moves(check::Expansion& expansion, const Bounds& bounds)
      : x_(expansion), bounds_(bounds), ledger_(expansion.now.ledger->record.as<Ledger>()) {}

  void list();
  void prepare();

 private:
  const View& at(NodeId node) const { return view_of(x_.now.nodes[node]); }
  const View& next(NodeId node) const { return view_of(x_.next.nodes[node]); }
  Record record(NodeId node) const { return x_.now.nodes[node]->record.as<Record>(); }
  bool frozen(NodeId node) const { return (ledger_.frozen >> node & 1U) != 0; }
  bool retired(NodeId node) const { return (ledger_.retired >> node & 1U) != 0; }

  // `variety`, below 64, tells apart the inputs of one kind that one state of a host may get.
  void give(NodeId node, const Host::Input& input, auto... variety) {
    const auto key = (input.index() * 64) + (0 + ... + static_cast<unsigned>(variety));
    x_.give(node, {.key = static_cast<std::uint32_t>(key), .name = "host", .rationed = true},
            AnyRef::to(input));
  }

  // While the run recovers, only the first move that is possible is taken.
  template <class... Words>
  void offer(const auto& make, fmt::format_string<Words...> command, Words&&... words) {
    if (ledger_.ended != 0 && x_.moves() > 0) return;
    x_.begin();
    make();
    if (bounds_.prompt_greetings) pass_greetings();
    x_.commit(check::no_fairness, [&] { return fmt::format(command, std::forward<Words>(words)...); });
  }

  void change(const auto& edit) {
    auto ledger = x_.next.ledger->record.as<Ledger>();
    edit(ledger);
    x_.set_record(ledger);
  }

  template <class... Words>
  void fault(std::uint8_t FaultBudget::* kind, const auto& make, fmt::format_string<Words...> command,
             Words&&... words) {
    if (ledger_.left.*kind == 0) return;
    const auto strike = [&] {
      change([&](Ledger& ledger) { --(ledger.left.*kind); });
      make();
    };
    offer(strike, command, std::forward<Words>(words)...);
  }

  // moves.cpp
  std::uint32_t deliveries();
  void request(NodeId node);
  void finish(NodeId node, Host::End how);
  void duties(NodeId node);
  void start(NodeId node);
  bool pass_greeting(NodeId from, NodeId to);
  void pass_greetings();
  void warm_up();
  void open_link(NodeId a, NodeId b);
  void toggle_link(NodeId a, NodeId b);
  bool quiet_but_for(NodeId stalled) const;
  void tick(NodeId stalled);
  void time();
  void recover();

  // moves_faults.cpp
  void take_down(NodeId node, bool orderly);
  void agent_faults(NodeId node);
  void client_faults(NodeId node);
  void cluster_faults();
  void orders(NodeId node);
  void retire_a_twin();

  check::Expansion& x_;
  const Bounds& bounds_;
  const Ledger ledger_;
};

}  // namespace tacet::lease
