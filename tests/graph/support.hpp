#pragma once

#include <sstream>
#include <string>

#include "tacet/base/error.hpp"
#include "tacet/graph/load.hpp"

namespace tacet::graph {

// The whole graph on one line, such as "a b c | a-b:2 b-c:1", with ">" for "-" if it is directed.
inline std::string picture(const Graph& graph) {
  std::ostringstream out;
  for (Node node = 0; node < graph.node_count(); ++node) out << graph.name(node) << ' ';
  out << '|';
  for (Node node = 0; node < graph.node_count(); ++node) {
    for (Arc arc = graph.first_arc(node); arc < graph.first_arc(node + 1); ++arc) {
      if (!graph.directed() && graph.head(arc) < node) continue;
      out << ' ' << graph.name(node) << (graph.directed() ? '>' : '-') << graph.name(graph.head(arc));
      if (graph.weighted()) out << ':' << graph.weight(arc);
    }
  }
  return out.str();
}

// The picture of what `read` returns, or its message.
std::string outcome(auto read) {
  try {
    return picture(read().graph);
  } catch (const UsageError& error) {
    return error.what();
  }
}

inline const LoadOptions for_paths{.direction = Direction::as_declared, .weights = Weights::required};

// With the default name, only the content can tell the format.
inline std::string read(const std::string& text, const LoadOptions& options = for_paths,
                        const std::string& name = "in") {
  return outcome([&] { return parse(text, name, options); });
}

}  // namespace tacet::graph
