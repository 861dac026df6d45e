// The DIMACS challenges' formats: "p sp N M" with arcs "a FROM TO WEIGHT", and "p edge N M" with edges
// "e FROM TO". In "p min", an arc's last field is its cost. The PACE challenges also call their files .gr,
// and leave out the letter.
#include "tacet/graph/read/formats.hpp"
#include "tacet/graph/read/rows.hpp"

namespace tacet::graph {
namespace {

bool is_problem_line(const Fields& row) {
  return same_word(row[0], "p") && row.size() == 4 && !real_number(row[1]) && real_number(row[2]) &&
         real_number(row[3]);
}

}  // namespace

bool looks_like_dimacs(const Input& input) {
  return any_early_row(input, [](const Fields& row) { return is_problem_line(row) && row[1].size() > 1; });
}

void read_dimacs(Input& input, Draft& draft) {
  Rows row(input, "cC#%");
  row.find_header(is_problem_line, "'p sp NODES ARCS'");
  draft.number_nodes(row[2]);
  const std::uint64_t promised = draft.edges_promised(row[3]);
  const bool shortest_paths = same_word(row[1], "sp");
  const std::size_t flow_bounds = same_word(row[1], "min") ? 2 : 0;

  std::uint64_t found = 0;
  std::size_t width = 0;
  bool arcs = false;
  while (row.next()) {
    const char letter = row[0].size() == 1 ? static_cast<char>(row[0][0] | ' ') : '\0';
    if (letter == 'n' || letter == 'v') continue;  // A node's own data.
    arcs = letter == 'a';
    const std::size_t first = arcs || letter == 'e' ? 1 : 0;
    if (first == 0 && !whole_number(row[0]))
      input.fail("expected 'a FROM TO WEIGHT', found " + in_quotes(row[0]));
    if (found++ == 0) {
      const bool weighted = row.size() > first + 2 || (shortest_paths && arcs);
      width = first + (weighted ? 3 + flow_bounds : 2);
      draft.use_only_weight(weighted);
    }
    row.expect_size(width);
    draft.add({draft.numbered(row[first]), draft.numbered(row[first + 1])},
              arcs ? Declared::one_way : Declared::two_way, row[first + 2 + flow_bounds]);
  }
  if (!arcs && found > 0 && promised == 2 * found) {
    // As in several of the colouring challenge's own files.
    draft.note(input.name() +
               ": the header promises twice the edges that there are; unless it counts each from both ends, "
               "the file is truncated");
  } else if (found != 2 * promised || promised == 0) {  // Some count an edge once and list it from both ends.
    draft.check_edges_found(promised, found);
  }
}

}  // namespace tacet::graph
