#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tacet/check/model.hpp"

namespace tacet::check {

// The moves between states, which are numbered in breadth-first order.
class StateGraph {
 public:
  // The target of a move to a state that has not been expanded. Its fairness class still counts as pending.
  static constexpr std::uint32_t outside = ~std::uint32_t{0};

  struct Edge {
    std::uint32_t to;
    FairnessClass fairness;
  };

  void reserve(std::size_t states, std::size_t edges);
  void add_edge(Edge edge) { edges_.push_back(edge); }
  void finish_state(std::uint64_t goals);  // The edges added since the last call are this state's.

  std::uint32_t size() const { return static_cast<std::uint32_t>(goals_.size()); }
  std::uint64_t goals(std::uint32_t state) const { return goals_[state]; }
  std::span<const Edge> edges(std::uint32_t state) const {
    return {edges_.data() + starts_[state], edges_.data() + starts_[state + 1]};
  }

  // With what find_fair_cycle() needs on top.
  static std::size_t memory_for(std::size_t states, std::size_t edges);

 private:
  std::vector<Edge> edges_;
  std::vector<std::size_t> starts_{0};
  std::vector<std::uint64_t> goals_;
};

struct Cycle {
  unsigned goal = 0;
  std::uint32_t start = 0;
  std::vector<std::size_t> moves;  // Each indexes the edges of the state that the moves before it reach.
};

// A cycle on which some goal is awaited throughout, and every class is either served or at some point not
// pending (weak fairness). Of all such cycles, it starts nearest to the initial state.
// held_back_goal is sought only in a `complete` graph, where the edges that lead outside are postponed moves.
std::optional<Cycle> find_fair_cycle(const StateGraph& graph, bool complete = false);

}  // namespace tacet::check
