#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tacet/sim/network.hpp"
#include "tacet/sim/termination/simulate.hpp"

namespace tacet::sim::detection {

// A basic message, as the computation sees it.
struct Parcel {
  NodeId to;
  std::uint64_t content;
};

// Whether the first node may send the second a basic message. If empty, every neighbour may.
using MayWake = std::function<bool(NodeId, NodeId)>;

// The underlying computation. It decides what to send; the simulator decides when.
class Computation {
 public:
  virtual ~Computation() = default;

  // Gives the first nodes their work, and returns them.
  virtual std::vector<NodeId> begin() = 0;
  virtual void receive(NodeId node, NodeId from, std::uint64_t content) = 0;
  // The node has finished its work. Appends what it sends.
  virtual void finish(NodeId node, std::vector<Parcel>& parcels) = 0;
  // A word for each node that is read at its every step, for the simulator to fetch ahead of time.
  virtual std::span<const std::uint64_t> hot_words() const { return {}; }
  virtual std::string describe(std::uint64_t content) const = 0;
  virtual std::optional<double> distance_sum() const { return std::nullopt; }
};

// Null for Workload::none.
std::unique_ptr<Computation> make_computation(const TerminationSetup& setup, const Network& network,
                                              MayWake may_wake, Random random);

// `count` different numbers below `bound`, in random order.
std::vector<NodeId> draw_distinct(NodeId count, NodeId bound, Random& random);

}  // namespace tacet::sim::detection
