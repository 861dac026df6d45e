#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tacet/machine/detail/types.hpp"

namespace tacet::sim {

// Measures how long and how fairly the nodes of one trial wait.
class Accountant {
 public:
  struct Figures {
    double waiting_time = 0;
    // Empty if nobody was ever waiting when the holder left.
    std::optional<double> handoff_delay;
    double fairness = 1;
    std::uint64_t most_overtakes = 0;
  };

  explicit Accountant(NodeId nodes) : nodes_(nodes) {}

  void requested(NodeId node, double now);
  void entered(NodeId node, double now);
  void left(double now);
  Figures figures() const;

 private:
  struct Node {
    std::uint64_t request = 0;
    double since = 0;
    double waited = 0;
    std::uint64_t entries = 0;
  };

  std::vector<Node> nodes_;
  std::vector<std::uint64_t> open_requests_;  // Numbered in the order that they were made; sorted.
  std::uint64_t requests_ = 0;
  std::uint64_t most_overtakes_ = 0;
  std::optional<double> vacant_since_;
  double vacant_time_ = 0;
  std::uint64_t handoffs_ = 0;
};

}  // namespace tacet::sim
