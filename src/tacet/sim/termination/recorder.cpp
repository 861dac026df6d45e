#include "tacet/sim/termination/recorder.hpp"

#include <algorithm>

#include "tacet/sim/termination/simulate.hpp"

namespace tacet::sim::detection {

Recorder::Recorder(model::Trace& trace, const graph::Graph& graph, const Network& network, NodeId joins,
                   ViewOf view_of)
    : trace_(trace), graph_(graph), network_(network), view_of_(std::move(view_of)) {
  trace.timed = true;
  for (NodeId node = 0; node < graph.node_count() + joins; ++node)
    trace.names.push_back(node_name(graph, node));
  trace.initial.resize(graph.node_count());
  trace.initial.resize(trace.names.size(), {.status = model::Trace::Status::down});
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    for (const NodeId peer : graph.neighbours(node)) {
      if (node < peer) trace.links.emplace_back(node, peer);
    }
  }
}

model::Trace::View Recorder::view(NodeId node) const {
  model::Trace::View view = view_of_(node);
  if (view.points_to) view.points_to = network_.position(*view.points_to);
  // The machine's variables speak of nodes by id.
  if (name(node) != std::to_string(node))
    view.variables.emplace(view.variables.begin(), "id", std::to_string(node));
  return view;
}

void Recorder::introduce(NodeId node) {
  model::Trace::View& initial = trace_.initial[network_.position(node)];
  initial = view(node);
  // No page shows this many nodes, and their variables would take gigabytes.
  if (trace_.names.size() > model::Trace::step_limit) initial.variables = Variables();
}

void Recorder::begin(double time, NodeId node, std::string text) {
  messages_before_step_ = trace_.messages.size();
  step_text_ = text;
  trace_.begin_step(time, network_.position(node), std::move(text));
}

void Recorder::begin_delivery(double time, const Event& message) {
  trace_.begin_delivery(time, message.number);
}

void Recorder::lose(double time, const Event& message) { trace_.lose(time, message.number); }

std::uint32_t Recorder::send(NodeId to, std::string text, model::Trace::Tone tone) {
  return trace_.send(network_.position(to), std::move(text), tone);
}

void Recorder::link_changed(NodeId node, NodeId peer, bool up) {
  if (full()) return;
  const NodeId here = network_.position(node);
  const NodeId there = network_.position(peer);
  (up ? trace_.steps.back().link_up : trace_.steps.back().link_down) = there;
  const bool from_the_start =
      std::max(here, there) < graph_.node_count() &&
      std::binary_search(graph_.neighbours(here).begin(), graph_.neighbours(here).end(), there);
  if (!from_the_start && added_links_.insert(std::minmax(here, there)).second)
    trace_.links.emplace_back(here, there);
}

void Recorder::end(NodeId node) {
  if (!full()) trace_.end_step(view(node));
}

void Recorder::end_or_drop(NodeId node) {
  if (!full() && trace_.messages.size() == messages_before_step_ && trace_.steps.back().text == step_text_) {
    trace_.steps.pop_back();
    introduce(node);
  } else {
    end(node);
  }
}

}  // namespace tacet::sim::detection
