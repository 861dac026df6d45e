// METIS: "N M [FORMAT [CONSTRAINTS]]", then one line of neighbours for each node. An empty line is a node
// without neighbours.
#include "tacet/base/detail/random.hpp"
#include "tacet/graph/read/formats.hpp"
#include "tacet/graph/read/rows.hpp"

namespace tacet::graph {
namespace {

bool is_header(const Fields& row) { return row.size() <= 4 && whole_number(row[0]) && whole_number(row[1]); }

struct Layout {
  std::size_t first_neighbour = 0;  // A node's size and weights come before.
  bool weighted = false;

  [[nodiscard]] std::size_t stride() const { return weighted ? 2 : 1; }
};

// FORMAT is three flags: node sizes, node weights, edge weights.
std::optional<Layout> layout_of(const Fields& header) {
  constexpr std::uint64_t most_constraints = 1'000'000;
  const auto flags = header[2].empty() ? 0 : whole_number(header[2]);
  const auto constraints = header[3].empty() ? 1 : whole_number(header[3]);
  if (!flags || *flags > 111 || *flags % 10 > 1 || *flags / 10 % 10 > 1) return std::nullopt;
  if (!constraints || *constraints > most_constraints) return std::nullopt;
  return Layout{*flags / 100 + *flags / 10 % 10 * *constraints, *flags % 10 == 1};
}

// Each edge must be listed from both ends. A stray or missing line shifts the nodes after it, and shows here.
class Symmetry {
 public:
  void add(std::uint64_t from, std::uint64_t to) {
    balance_ += scramble(from << 32 | to) - scramble(to << 32 | from);
  }
  [[nodiscard]] bool holds() const { return balance_ == 0; }

 private:
  std::uint64_t balance_ = 0;
};

}  // namespace

// METIS has no keyword, but an edge list read as METIS is all but never symmetric.
bool looks_like_metis(const Input& input) {
  std::string_view text = input.preview();
  Fields row;
  while (!text.empty() && !is_header(row)) row.split(take_line(text));
  const auto layout = layout_of(row);
  if (!is_header(row) || !layout) return false;
  const std::uint64_t nodes = *whole_number(row[0]);
  const std::uint64_t edges = *whole_number(row[1]);

  std::vector<Edge> arcs;
  Node listed = 0;
  while (!text.empty()) {
    row.split(take_line(text));
    if (row[0].starts_with('%')) continue;
    if (++listed > nodes && !row.empty()) return false;
    for (std::size_t i = layout->first_neighbour; i < row.size(); i += layout->stride()) {
      const auto neighbour = whole_number(row[i]);
      if (!neighbour || *neighbour == 0 || *neighbour > nodes || *neighbour == listed) return false;
      arcs.push_back({listed, static_cast<Node>(*neighbour)});
    }
  }
  Symmetry symmetry;
  std::uint64_t compared = 0;
  for (const Edge arc : arcs) {
    if (arc.to > listed) continue;
    symmetry.add(arc.from, arc.to);
    ++compared;
  }
  constexpr std::uint64_t beyond_chance = 20;
  return compared > 0 && symmetry.holds() && (compared == 2 * edges || compared > beyond_chance);
}

void read_metis(Input& input, Draft& draft) {
  Rows row(input, "%#");
  row.find_header(is_header, "'NODES EDGES'");
  draft.number_nodes(row[0]);
  const std::uint64_t promised = draft.edges_promised(row[1]);
  const auto layout = layout_of(row);
  if (!layout) input.fail("expected a METIS format code such as 0, 1, 10 or 11, found " + in_quotes(row[2]));
  draft.use_only_weight(layout->weighted);

  Symmetry symmetry;
  std::uint64_t arcs = 0;
  std::uint64_t loops = 0;
  for (Node node = 0; node < draft.node_count() && row.next_even_if_empty(); ++node) {
    for (std::size_t i = layout->first_neighbour; i < row.size(); i += layout->stride()) {
      const Node neighbour = draft.numbered(row[i]);
      if (node < neighbour) draft.add({node, neighbour}, Declared::symmetric, row[i + 1]);
      symmetry.add(node, neighbour);
      ++(neighbour == node ? loops : arcs);
    }
  }
  constexpr std::string_view blank_hint = " (in METIS, an empty line is a node without neighbours)";
  if (row.next()) {
    input.fail(
        ("more lines than the header's " + std::to_string(draft.node_count()) + " nodes").append(blank_hint));
  }
  if (arcs + loops != 2 * promised && arcs != 2 * promised)
    draft.check_edges_found(promised, arcs / 2 + loops);
  if (!symmetry.holds()) {
    input.fail(std::string("some edge is listed from only one of its ends").append(blank_hint));
  }
}

}  // namespace tacet::graph
