// A libFuzzer target for the graph readers. Any text must give a well-formed graph or a UsageError, and the
// same graph with Windows line ends. TACET_FUZZ_FORMAT names the reader; without it, the text decides.
#include <algorithm>
#include <cstdlib>
#include <optional>

#include "tacet/base/error.hpp"
#include "tacet/graph/load.hpp"

namespace {

using namespace tacet;
using namespace tacet::graph;

// A header may claim millions of nodes and be right, which only wastes the fuzzer's time.
bool has_large_count(std::string_view text) {
  for (std::size_t at = 0; (at = text.find_first_of("123456789", at)) != std::string_view::npos;) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789", at), text.size()) - at;
    if (digits >= 6 && digits <= 9) return true;
    at += digits;
  }
  return false;
}

std::optional<Graph> read(std::string_view text, const LoadOptions& options) {
  try {
    return parse(text, "input", options).graph;
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

void check(const Graph& graph) {
  for (Node node = 0; node < graph.node_count(); ++node) {
    const auto neighbours = graph.neighbours(node);
    ensure(std::adjacent_find(neighbours.begin(), neighbours.end(), std::greater_equal()) == neighbours.end(),
           "neighbours ascend");
    for (const Node other : neighbours) {
      ensure(other != node && other < graph.node_count(), "a neighbour is another node");
      const auto back = graph.neighbours(other);
      ensure(graph.directed() || std::binary_search(back.begin(), back.end(), node), "edges go both ways");
    }
    for (const double weight : graph.weights(node)) ensure(weight >= 0, "weights are lengths");
  }
  ensure(graph.find(graph.name(graph.node_count() - 1)) == graph.node_count() - 1, "names are distinct");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (has_large_count(text)) return -1;
  const char* const format = std::getenv("TACET_FUZZ_FORMAT");
  const LoadOptions options{.direction = static_cast<Direction>(size % 3),
                            .weights = size % 2 == 0 ? Weights::required : Weights::if_usable,
                            .weight = size % 7 == 0 ? "weight" : "",
                            .format = format ? format : ""};
  const auto graph = read(text, options);
  if (!graph) return 0;
  check(*graph);

  if (text.find('\r') != std::string_view::npos) return 0;
  std::string windows;
  for (const char c : text) windows.append(c == '\n' ? "\r" : "").push_back(c);
  const auto again = read(windows, options);
  ensure(again && again->node_count() == graph->node_count() && again->arc_count() == graph->arc_count(),
         "line ends do not matter");
  return 0;
}
