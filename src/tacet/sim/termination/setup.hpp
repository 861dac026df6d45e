#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tacet/machine/types.hpp"
#include "tacet/sim/delay.hpp"

namespace tacet::sim {

// The computation whose end is to be detected.
enum class Workload : std::uint8_t {
  // No node has work.
  none,
  // A budget of messages spreads at random: each node works, then splits what it was given among neighbours.
  diffusion,
  // Asynchronous shortest paths from node 0, after Chandy and Misra.
  sssp,
};

// How many faults of each kind a trial suffers. Each strikes at a random moment of the time that the same
// trial takes without faults.
struct Faults {
  std::uint32_t lost_control = 0;
  std::uint32_t lost_basic = 0;
  // These four keep the network connected.
  std::uint32_t failed_links = 0;
  std::uint32_t new_links = 0;
  std::uint32_t joins = 0;
  std::uint32_t leaves = 0;
  // A node dies, even while it has work.
  std::uint32_t crashes = 0;
  // Every link between two parts of the network fails.
  std::uint32_t partitions = 0;

  bool operator==(const Faults&) const = default;
};

// Times are in the units of `delay`. An algorithm's needs override what they must: see settle().
struct TerminationSetup {
  Workload workload = Workload::diffusion;
  // For diffusion: the basic messages in all (default: four for each node), the nodes that begin with work
  // (node 0, and others at random), and the most messages that a node sends each time.
  std::optional<std::uint64_t> messages;
  NodeId sources = 1;
  std::uint32_t fanout = 2;
  // The mean time for which a node stays active (default: half the mean delay).
  std::optional<double> work;
  // Basic messages go to any node, and not only along links, which breaks Mattern's lemma 3.
  bool bypass_links = false;

  // This many nodes, drawn for each trial, start waves; or exactly those of the graph in `start_at`.
  NodeId initiators = 1;
  std::vector<NodeId> start_at;
  // Each initiator sits out a random time up to this before its first start.
  double stagger = 0;
  // Ids, which break ties between waves, are shuffled for each trial. Otherwise they follow the graph's
  // order.
  bool random_ids = false;

  Delay delay;
  // Basic messages take this many times as long as control messages, as large ones would.
  std::uint32_t slow_basic = 1;
  bool fifo = false;
  // A control message between nodes that are not neighbours takes a shortest path, with a delay for each hop.
  // Otherwise it takes one delay, as on a cluster.
  bool routed = false;
  Faults faults;
};

}  // namespace tacet::sim
