#pragma once

#include <set>
#include <string>

#include "tacet/model/trace.hpp"
#include "tacet/sim/termination/detectors.hpp"

namespace tacet::sim::detection {

// Writes one trial into a trace, in which nodes are numbered as in the user's graph and not by id.
class Recorder {
 public:
  using ViewOf = std::function<model::Trace::View(NodeId)>;

  // `joins` is how many nodes may yet join.
  Recorder(model::Trace& trace, const graph::Graph& graph, const Network& network, NodeId joins,
           ViewOf view_of);

  const std::string& name(NodeId node) const { return trace_.names[network_.position(node)]; }
  // Takes the node's present state as the one that it began in.
  void introduce(NodeId node);

  void begin(double time, NodeId node, std::string text);
  void begin_delivery(double time, const Event& message);
  void lose(double time, const Event& message);
  std::uint32_t send(NodeId to, std::string text, model::Trace::Tone tone);
  void note(const std::string& text) { trace_.note(text); }
  void link_changed(NodeId node, NodeId peer, bool up);
  void end(NodeId node);
  // Ends the step of a node that began without work, and drops the step if the node did nothing in it.
  void end_or_drop(NodeId node);

  // Once it is, steps are only counted.
  bool full() const { return trace_.steps_left_out > 0; }

 private:
  model::Trace::View view(NodeId node) const;

  model::Trace& trace_;
  const graph::Graph& graph_;
  const Network& network_;
  ViewOf view_of_;
  std::size_t messages_before_step_ = 0;
  std::string step_text_;
  std::set<std::pair<NodeId, NodeId>> added_links_;
};

}  // namespace tacet::sim::detection
