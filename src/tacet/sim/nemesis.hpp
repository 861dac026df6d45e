#pragma once

#include "tacet/sim/simulation.hpp"

namespace tacet::sim {

// Strikes the six kinds of Faults in a simulation whose nodes are all watched. Their moments are spread over
// the events of a run and not over its time, so the busy instants, where the races are, get their share.
class Nemesis {
 public:
  // `events` is about how many the run takes without faults. `went_down` is told of each crash and death.
  Nemesis(Simulation& simulation, const tacet::Faults& faults, std::uint64_t events,
          std::function<void(NodeId)> went_down);

  // Call it after each event, with the last node to have taken a step.
  void tick(NodeId busy);
  // For a run that has come to rest: strikes the next fault at once. False if none is left.
  bool hurry(NodeId busy);
  // For AnyWorkload::intercept. True if the message is lost.
  bool intercept(const Pending& event);
  std::uint64_t struck() const { return struck_; }

 private:
  using Kind = std::uint32_t tacet::Faults::*;

  void strike(Kind kind, NodeId busy);
  void bring_down(NodeId node, bool for_ever);
  void cut(NodeId node);
  void split(NodeId node);
  Ticks some_time();

  Simulation& simulation_;
  std::function<void(NodeId)> went_down_;
  Random random_;
  // The number of the event after which each strikes.
  std::multimap<std::uint64_t, Kind> plan_;
  // Losses and duplicates, which wait for the next message to arrive.
  tacet::Faults armed_;
  std::uint64_t events_ = 0;
  std::uint64_t struck_ = 0;
};

}  // namespace tacet::sim
