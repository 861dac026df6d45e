#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tacet/graph/read/input.hpp"
#include "tacet/graph/read/text.hpp"

namespace tacet::graph {

// How a table of edges is laid out, judged from its first rows.
struct TableLayout {
  char separator = Fields::blanks;
  std::uint64_t lines_above = 0;      // The title and the header, before the first edge.
  std::vector<std::string> columns;   // The header's names. Empty if there is none.
  std::vector<std::uint64_t> counts;  // Of nodes and edges, where they stand above the edges.
  std::size_t width = 0;              // Fields in the header, or else in the first edge.
  std::size_t source = 0;
  std::size_t target = 1;
  bool ends_are_named = false;  // The header says which columns hold the two ends.
  bool numeric = false;         // The nodes are numbers.
  bool third_column_has_numbers = false;
};

[[nodiscard]] TableLayout layout_of_table(const Input& input);

[[nodiscard]] bool is_comment(std::string_view line);

// networkx writes an edge's attributes after its ends: "1 2 {'weight': 3}". Cuts them off, and returns them.
std::optional<std::string_view> take_dictionary(std::string_view& line);

}  // namespace tacet::graph
