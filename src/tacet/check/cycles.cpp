#include "tacet/check/cycles.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <utility>

namespace tacet::check {

void StateGraph::reserve(std::size_t states, std::size_t edges) {
  edges_.reserve(edges);
  starts_.reserve(states + 1);
  goals_.reserve(states);
}

void StateGraph::finish_state(std::uint64_t goals) {
  starts_.push_back(edges_.size());
  goals_.push_back(goals);
}

std::size_t StateGraph::memory_for(std::size_t states, std::size_t edges) {
  constexpr std::size_t bytes_per_state = 56;
  return (states * bytes_per_state) + (edges * sizeof(Edge));
}

namespace {

using Edge = StateGraph::Edge;
constexpr std::uint32_t none = StateGraph::outside;

// Tarjan's strongly connected components, among the states that await one goal.
class FairComponents {
 public:
  FairComponents(const StateGraph& graph, unsigned goal)
      : graph_(graph), goal_(goal), order_(graph.size(), none), component_(graph.size(), none) {
    for (std::uint32_t state = 0; state < graph.size(); ++state) {
      if (awaits(state) && order_[state] == none) explore(state);
    }
  }

  // The lowest state that lies on a fair cycle, or `none`.
  std::uint32_t nearest() const { return nearest_; }

  // Visits, for each fairness class pending at the start, the nearest place that settles it, and then
  // returns.
  Cycle cycle() const {
    Cycle cycle{goal_, nearest_, {}};
    std::vector<FairnessClass> open = classes(nearest_);
    std::uint32_t here = nearest_;
    const auto follow = [&](const std::vector<std::size_t>& moves) {
      for (const std::size_t move : moves) {
        const Edge edge = graph_.edges(here)[move];
        std::erase_if(open, [&](FairnessClass fairness) { return settles(edge, fairness); });
        cycle.moves.push_back(move);
        here = edge.to;
      }
    };
    while (!open.empty()) {
      follow(path(here, [&](Edge edge) {
        return std::ranges::any_of(open, [&](FairnessClass fairness) { return settles(edge, fairness); });
      }));
    }
    if (here != nearest_ || cycle.moves.empty()) {
      follow(path(here, [&](Edge edge) { return edge.to == nearest_; }));
    }
    return cycle;
  }

 private:
  struct Frame {
    std::uint32_t state;
    std::uint32_t next_edge;
    std::uint32_t low;
  };

  bool awaits(std::uint32_t state) const {
    return state != none && ((graph_.goals(state) >> goal_) & 1U) != 0;
  }
  bool stays(std::uint32_t from, Edge edge) const {
    return edge.to != none && component_[edge.to] == component_[from];
  }
  bool settles(Edge edge, FairnessClass fairness) const {
    return edge.fairness == fairness ||
           std::ranges::none_of(graph_.edges(edge.to), [&](Edge next) { return next.fairness == fairness; });
  }

  std::vector<FairnessClass> classes(std::uint32_t state) const {
    std::vector<FairnessClass> pending;
    for (const Edge edge : graph_.edges(state)) {
      if (edge.fairness != no_fairness && (goal_ != held_back_goal || edge.to != none))
        pending.push_back(edge.fairness);
    }
    return pending;
  }

  void enter(std::uint32_t state) {
    order_[state] = visited_++;
    unassigned_.push_back(state);
    frames_.push_back({state, 0, order_[state]});
  }

  void explore(std::uint32_t root) {
    enter(root);
    while (!frames_.empty()) {
      Frame& frame = frames_.back();
      const auto edges = graph_.edges(frame.state);
      if (frame.next_edge == edges.size()) {
        leave();
      } else if (const std::uint32_t to = edges[frame.next_edge++].to; !awaits(to)) {
        continue;
      } else if (order_[to] == none) {
        enter(to);
      } else if (component_[to] == none) {
        frame.low = std::min(frame.low, order_[to]);
      }
    }
  }

  void leave() {
    const Frame frame = frames_.back();
    frames_.pop_back();
    if (frame.low != order_[frame.state]) {
      frames_.back().low = std::min(frames_.back().low, frame.low);
      return;
    }
    auto first = unassigned_.end();
    while (*--first != frame.state) {
    }
    const std::span<const std::uint32_t> members(first, unassigned_.end());
    for (const std::uint32_t member : members) component_[member] = frame.state;
    if (is_fair(members)) nearest_ = std::min(nearest_, std::ranges::min(members));
    unassigned_.erase(first, unassigned_.end());
  }

  // A tour of all the component's edges is its fairest cycle, so that is the only one to try.
  bool is_fair(std::span<const std::uint32_t> members) const {
    std::optional<std::vector<FairnessClass>> open;
    for (const std::uint32_t member : members) {
      for (const Edge edge : graph_.edges(member)) {
        if (!stays(member, edge)) continue;
        if (!open) open = classes(member);
        std::erase_if(*open, [&](FairnessClass fairness) { return settles(edge, fairness); });
        if (open->empty()) return true;
      }
    }
    return false;
  }

  // The fewest moves from `start`, within its component, whose last edge is wanted.
  std::vector<std::size_t> path(std::uint32_t start, const std::function<bool(Edge)>& wanted) const {
    struct Visit {
      std::uint32_t state;
      std::uint32_t previous;
      std::uint32_t move;
    };
    std::vector<Visit> queue{{start, none, 0}};
    std::vector<bool> queued(graph_.size());
    for (std::uint32_t head = 0; head < queue.size(); ++head) {
      const auto edges = graph_.edges(queue[head].state);
      for (std::uint32_t move = 0; move < edges.size(); ++move) {
        if (!stays(start, edges[move])) continue;
        if (wanted(edges[move])) {
          std::vector<std::size_t> moves{move};
          for (std::uint32_t at = head; at != 0; at = queue[at].previous) moves.push_back(queue[at].move);
          std::ranges::reverse(moves);
          return moves;
        }
        if (queued[edges[move].to]) continue;
        queued[edges[move].to] = true;
        queue.push_back({edges[move].to, head, move});
      }
    }
    throw std::logic_error("a fair component has no fair cycle");
  }

  const StateGraph& graph_;
  unsigned goal_;
  std::vector<std::uint32_t> order_;
  std::vector<std::uint32_t> component_;
  std::vector<std::uint32_t> unassigned_;
  std::vector<Frame> frames_;
  std::uint32_t visited_ = 0;
  std::uint32_t nearest_ = none;
};

}  // namespace

std::optional<Cycle> find_fair_cycle(const StateGraph& graph, bool complete) {
  std::uint64_t goals = 0;
  for (std::uint32_t state = 0; state < graph.size(); ++state) goals |= graph.goals(state);
  std::optional<Cycle> best;
  for (unsigned goal = 0; goals != 0; ++goal, goals >>= 1U) {
    if ((goals & 1U) == 0 || (goal == held_back_goal && (!complete || best))) continue;
    const FairComponents components(graph, goal);
    if (components.nearest() < (best ? best->start : none)) best = components.cycle();
  }
  return best;
}

}  // namespace tacet::check
