#pragma once

// A state of the system that `tacet check phases` searches.

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

#include "tacet/base/detail/wire.hpp"
#include "tacet/machine/types.hpp"
#include "tacet/model/judge.hpp"

namespace tacet::check::phases {

struct Worker {
  bool busy = true;
  // As in the runtime, messages are tallied only on coming to rest: (peer, sent, received).
  std::vector<std::tuple<NodeId, std::uint8_t, std::uint8_t>> untallied;
  TACET_FIELDS(busy, untallied);
};

struct Node {
  wire::Bytes machine;
  std::vector<Worker> workers;
  std::uint32_t phase = 0;
  std::uint32_t holds = 0;
  bool timer = false;
  bool released = false;  // It has not been advanced since a hold was released.
  TACET_FIELDS(machine, workers, phase, holds, timer, released);

  bool has_work() const {
    return holds > 0 ||
           std::any_of(workers.begin(), workers.end(), [](const Worker& one) { return one.busy; });
  }
};

struct Basic {
  NodeId from = 0;
  NodeId to = 0;
  std::uint32_t phase = 0;
  TACET_FIELDS(from, to, phase);
  auto operator<=>(const Basic&) const = default;
};

struct Control {
  NodeId from = 0;
  NodeId to = 0;
  wire::Bytes body;
  TACET_FIELDS(from, to, body);
  auto operator<=>(const Control&) const = default;
};

struct World {
  std::vector<Node> nodes;
  std::vector<Basic> basic;  // Links are unordered, so both are kept sorted.
  std::vector<Control> control;
  std::uint32_t sends_left = 0;
  std::uint32_t holds_left = 0;
  std::vector<std::uint32_t> true_sums;  // For each phase. Every coming to rest contributes 1.
  TACET_FIELDS(nodes, basic, control, sends_left, holds_left, true_sums);

  // A node that has yet to reach the phase will begin it active.
  model::TerminationTruth truth(std::uint32_t phase) const {
    model::TerminationTruth truth{.nodes = nodes.size()};
    for (const Node& node : nodes) {
      truth.active += node.phase < phase || (node.phase == phase && node.has_work()) ? 1 : 0;
      truth.informed += node.phase > phase ? 1 : 0;
    }
    for (const Basic& message : basic) truth.basic_in_flight += message.phase == phase ? 1 : 0;
    return truth;
  }
};

}  // namespace tacet::check::phases
