#include "tacet/sim/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tacet::sim {

using model::Trace;

Recorder::Recorder(Trace& trace, const graph::Graph* graph, const Network& network)
    : trace_(trace), graph_(graph), network_(network) {
  trace.timed = true;
  while (trace.names.size() < network.size()) add_node();
  for (NodeId node = 0; graph != nullptr && node < graph->node_count(); ++node) {
    for (const NodeId peer : graph->neighbours(node)) {
      if (node < peer) trace.links.emplace_back(node, peer);
    }
  }
}

void Recorder::add_node() {
  const auto node = static_cast<NodeId>(trace_.names.size());
  trace_.names.push_back(graph_ == nullptr ? std::to_string(node) : node_name(*graph_, node));
  trace_.initial.push_back({.status = Trace::Status::down});
}

Trace::View Recorder::placed(NodeId node, Trace::View view) const {
  if (view.points_to) view.points_to = network_.position(*view.points_to);
  // The machine's variables speak of nodes by id.
  if (name(node) != std::to_string(node))
    view.variables.emplace(view.variables.begin(), "id", std::to_string(node));
  return view;
}

void Recorder::introduce(NodeId node, Trace::View view) {
  Trace::View& initial = trace_.initial[network_.position(node)] = placed(node, std::move(view));
  // No page shows this many nodes, and their variables would take gigabytes.
  if (trace_.names.size() > Trace::step_limit) initial.variables = Variables();
}

void Recorder::begin(double time, NodeId node, std::string_view text) {
  trace_.begin_step(time, network_.position(node), std::string(text));
}

std::uint32_t Recorder::send(NodeId to, std::string text, Trace::Tone tone) {
  return trace_.send(network_.position(to), std::move(text), tone);
}

void Recorder::link_changed(NodeId node, NodeId peer, bool up) {
  if (full() || graph_ == nullptr) return;
  const NodeId here = network_.position(node);
  const NodeId there = network_.position(peer);
  (up ? trace_.steps.back().link_up : trace_.steps.back().link_down) = there;
  const bool from_the_start = std::max(here, there) < graph_->node_count() &&
                              std::ranges::binary_search(graph_->neighbours(here), there);
  if (!from_the_start && added_links_.insert(std::minmax(here, there)).second)
    trace_.links.emplace_back(here, there);
}

bool Recorder::drop_if_empty(std::string_view text) {
  if (full() || trace_.steps.back().text != text) return false;
  if (!trace_.messages.empty() && trace_.messages.back().sent_step + 1 == trace_.steps.size()) return false;
  trace_.steps.pop_back();
  return true;
}

std::string node_name(const graph::Graph& graph, NodeId node) {
  return node < graph.node_count() ? graph.name(node)
                                   : fmt::format("joined-{}", node - graph.node_count() + 1);
}

std::string last_steps(const Trace& trace, std::size_t count) {
  if (trace.steps_left_out > 0)
    return fmt::format("  ({} steps, which are too many to record)\n",
                       trace.steps.size() + trace.steps_left_out);
  const std::size_t first = trace.steps.size() - std::min(count, trace.steps.size());
  std::string lines = first == 0 ? "" : fmt::format("  ({} earlier steps)\n", first);
  for (std::size_t index = first; index < trace.steps.size(); ++index) {
    const Trace::Step& step = trace.steps[index];
    std::vector<std::string> parts;
    if (step.received) {
      const Trace::Message& message = trace.messages[*step.received];
      parts.push_back(fmt::format("{} {} from {}", step.lost ? "never gets" : "gets", message.text,
                                  trace.names[message.from]));
    }
    if (!step.text.empty()) parts.push_back(step.text);
    const auto sent = std::ranges::equal_range(trace.messages, index, {}, &Trace::Message::sent_step);
    if (sent.size() > 3) parts.push_back(fmt::format("sends {} messages", sent.size()));
    for (std::size_t i = 0; sent.size() <= 3 && i < sent.size(); ++i)
      parts.push_back(fmt::format("sends {} to {}", sent[i].text, trace.names[sent[i].to]));
    lines +=
        fmt::format("  {:>9.3f}  node {}: {}\n", step.time, trace.names[step.node], fmt::join(parts, "; "));
  }
  return lines;
}

}  // namespace tacet::sim
