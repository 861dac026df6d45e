#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tacet/base/detail/progress.hpp"
#include "tacet/graph/graph.hpp"

// These functions are in the library tacet::graph_io, apart from the rest, as they need zlib, pugixml and
// Graphviz. Bad contents throw BadInput, with the file's name, the line and the cause. A file
// that cannot be opened, or a wrong option, throws a plain UsageError.
namespace tacet::graph {

enum class Direction : std::uint8_t {
  undirected,
  as_declared,  // Two-way where the file does not say.
  directed,     // From the first node of each edge to the second.
};

enum class Weights : std::uint8_t {
  ignored,
  if_usable,  // Weights that cannot be lengths, such as negative ones, are left out with a note.
  required,   // Such weights are an error. A file without any is fine.
};

struct LoadOptions {
  Direction direction = Direction::undirected;
  Weights weights = Weights::if_usable;
  std::string weight;      // The attribute or column to use. Empty: the obvious one, if there is one.
  std::string format;      // One of format_names(). Empty: told from the content and the file's name.
  std::uint64_t seed = 1;  // For the random generators.
  Progress progress;
};

struct Loaded {
  Graph graph;
  std::string format;
  std::string weight;              // Where the weights came from. Empty if every edge counts as 1.
  std::vector<std::string> notes;  // What the user should be told.
};

// `source` is a generator such as "ring:8", a file, which may be gzipped, or "-" for standard input.
[[nodiscard]] Loaded load(const std::string& source, const LoadOptions& options = {});

// The largest component, with two-way links. A note says how many nodes that leaves out.
[[nodiscard]] Loaded load_network(const std::string& source, LoadOptions options = {});

// Reads `text` as if it were the content of a file called `name`.
[[nodiscard]] Loaded parse(std::string_view text, const std::string& name, const LoadOptions& options = {});

[[nodiscard]] std::vector<std::string> format_names();

}  // namespace tacet::graph
