#pragma once

#include <cgraph.h>

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>

namespace tacet::graph {

using DotGraph = std::unique_ptr<Agraph_t, decltype(&agclose)>;

struct MeteredDot {
  DotGraph graph{nullptr, agclose};
  bool declared_strict = false;
  std::string excess;  // If the parser was stopped, the limit that it passed. The graph is then half built.
};

// A strict graph merges repeated edges, and cgraph reports no work on those.
enum class Repeats : std::uint8_t { kept, merged_if_strict };

// cgraph's `agread`, stopped once it has built far more than `text_bytes` of DOT can spell out: a short text
// can join two large groups, or give every edge thousands of attributes. One call at a time.
[[nodiscard]] MeteredDot read_metered(FILE* stream, std::size_t text_bytes, Repeats repeats);

}  // namespace tacet::graph
