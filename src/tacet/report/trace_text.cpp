// The formats of other tools: ShiViz's log and Graphviz's DOT.

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "tacet/report/trace_formats.hpp"

namespace tacet::report {
namespace {

using model::Trace;

// Each event lists a whole vector clock, so a log grows as steps times nodes.
constexpr std::size_t largest_log_bytes = 16'000'000;

using VectorClock = std::vector<std::pair<std::uint32_t, std::uint32_t>>;  // (node, events), by node.

// A host's name is one word. A name that has to change gains its node's number, so that no two become one.
std::string host_name(std::string name, std::size_t node) {
  const auto plain = [](char letter) {
    return letter > ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '#';
  };
  if (!name.empty() && std::all_of(name.begin(), name.end(), plain)) return name;
  std::replace_if(name.begin(), name.end(), std::not_fn(plain), '_');
  return fmt::format("{}#{}", name, node);
}

VectorClock advanced(const VectorClock& own, const VectorClock& heard, std::uint32_t node) {
  std::map<std::uint32_t, std::uint32_t> merged(own.begin(), own.end());
  for (const auto& [other, events] : heard) merged[other] = std::max(merged[other], events);
  ++merged[node];
  return {merged.begin(), merged.end()};
}

std::string event_text(const Trace& trace, const Trace::Step& step) {
  std::string text = step.text;
  if (step.received) {
    const Trace::Message& message = trace.messages[*step.received];
    text = fmt::format("gets {} from {}{}{}", message.text, trace.names[message.from],
                       text.empty() ? "" : "; ", text);
  }
  std::replace_if(
      text.begin(), text.end(), [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
  return text;
}

std::string dot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

}  // namespace

TraceFile shiviz_log(const Trace& trace) {
  std::string log = "(?<host>\\S*) (?<clock>{.*})\\n(?<event>.*)\n\n";
  // The clock after each step, counted from 1. Entry 0 is the empty clock of a node that has done nothing.
  std::vector<VectorClock> clocks(1);
  std::vector<std::size_t> last_step(trace.names.size());
  const auto host = [&](std::uint32_t node) { return host_name(trace.names[node], node); };
  for (const Trace::Step& step : trace.steps) {
    if (log.size() > largest_log_bytes) break;
    if (step.lost) {
      clocks.emplace_back();
      continue;
    }
    const std::size_t cause = step.received ? trace.messages[*step.received].sent_step + 1 : 0;
    clocks.push_back(advanced(clocks[last_step[step.node]], clocks[cause], step.node));
    last_step[step.node] = clocks.size() - 1;
    log += host(step.node) + " {";
    for (const auto& [node, events] : clocks.back()) log += fmt::format("\"{}\":{},", host(node), events);
    log.back() = '}';
    log += fmt::format("\n{}\n", event_text(trace, step));
  }
  return {.content = std::move(log), .shortened = shortened_note(trace, clocks.size() - 1)};
}

TraceFile spanning_tree_dot(const Trace& trace) {
  TraceFile file;
  std::map<std::uint32_t, std::optional<std::uint32_t>> parents(trace.tree.begin(), trace.tree.end());
  if (parents.empty()) {
    for (const Trace::Step& step : trace.steps) {
      if (!step.lost) parents[step.node] = step.after.points_to;
    }
    file.shortened = shortened_note(trace, trace.steps.size());
  }
  file.content = fmt::format("digraph tree {{\n  label={};\n", dot_string(trace.title));
  for (const std::string& name : trace.names) file.content += fmt::format("  {};\n", dot_string(name));
  for (const auto& [child, parent] : parents) {
    if (!parent || *parent == child) continue;
    file.content +=
        fmt::format("  {} -> {};\n", dot_string(trace.names[*parent]), dot_string(trace.names[child]));
  }
  file.content += "}\n";
  return file;
}

}  // namespace tacet::report
