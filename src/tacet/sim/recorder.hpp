#pragma once

#include <set>
#include <string>

#include "tacet/model/trace.hpp"
#include "tacet/sim/network.hpp"

namespace tacet::sim {

// Writes one trial into a trace, in which nodes are numbered as in the user's graph and not by id.
class Recorder {
 public:
  // `graph` may be null.
  Recorder(model::Trace& trace, const graph::Graph* graph, const Network& network);

  const std::string& name(NodeId node) const { return trace_.names[network_.position(node)]; }
  void add_node();
  // Takes this as the state that the node began in.
  void introduce(NodeId node, model::Trace::View view);

  void begin(double time, NodeId node, std::string_view text);
  void begin_delivery(double time, std::uint32_t message) { trace_.begin_delivery(time, message); }
  void lose(double time, std::uint32_t message) { trace_.lose(time, message); }
  std::uint32_t send(NodeId to, std::string text, model::Trace::Tone tone);
  void note(std::string_view text) { trace_.note(std::string(text)); }
  void link_changed(NodeId node, NodeId peer, bool up);
  void end(NodeId node, model::Trace::View view) { trace_.end_step(placed(node, std::move(view))); }
  // Drops the step, begun with this text, if nothing was sent or noted in it.
  bool drop_if_empty(std::string_view text);

  // Once it is, steps are only counted.
  bool full() const { return trace_.steps_left_out > 0; }

 private:
  model::Trace::View placed(NodeId node, model::Trace::View view) const;

  model::Trace& trace_;
  const graph::Graph* graph_;
  const Network& network_;
  std::set<std::pair<NodeId, NodeId>> added_links_;
};

// The graph's name for a node, or "joined-1" and so on for those that came later.
std::string node_name(const graph::Graph& graph, NodeId node);

// The end of a trace, with a line for each step.
std::string last_steps(const model::Trace& trace, std::size_t count);

}  // namespace tacet::sim
