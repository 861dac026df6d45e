// Matrix Market: a square matrix is read as an adjacency matrix, with an arc from the row to the column.
#include "tacet/graph/read/formats.hpp"
#include "tacet/graph/read/rows.hpp"

namespace tacet::graph {
namespace {

bool is_banner(const Fields& row) { return lowered(row[0]).find("%matrixmarket") != std::string::npos; }
bool is_size_line(const Fields& row) { return whole_number(row[0]) && whole_number(row[1]); }

struct Banner {
  bool present = false;
  bool dense = false;
  bool pattern = false;
  bool complex = false;
  bool skew = false;
  Declared declared = Declared::two_way;  // Without a banner, the file may hold just one triangle.
};

Banner banner_of(const Input& input) {
  std::string_view text = input.preview();
  Fields row;
  std::uint64_t line = 0;
  for (; !text.empty() && !is_banner(row) && !is_size_line(row); ++line) row.split(take_line(text));
  if (!is_banner(row)) return {};
  if (!is_any_of(row[2], {"coordinate", "array"}) ||
      !is_any_of(row[4], {"general", "symmetric", "skew-symmetric", "hermitian"})) {
    input.fail_at(line, "expected a banner such as '%%MatrixMarket matrix coordinate real general'");
  }
  return {.present = true,
          .dense = same_word(row[2], "array"),
          .pattern = same_word(row[3], "pattern"),
          .complex = same_word(row[3], "complex"),
          .skew = same_word(row[4], "skew-symmetric"),
          .declared = same_word(row[4], "general") ? Declared::one_way : Declared::symmetric};
}

void choose_weight(const Banner& banner, Draft& draft) {
  draft.use_only_weight(!banner.pattern);
  if (banner.complex) draft.give_up_weights("the entries are complex numbers");
  if (banner.skew) draft.give_up_weights("half the entries of a skew-symmetric matrix are negative");
}

void read_entries(Banner banner, Rows& row, Draft& draft) {
  row.expect_size(3);
  const std::uint64_t promised = draft.edges_promised(row[2]);
  std::uint64_t found = 0;
  while (row.next()) {
    if (found++ == 0) {
      if (!banner.present) banner.pattern = row.size() == 2;
      choose_weight(banner, draft);
    }
    if (!banner.pattern) row.expect_size(banner.complex ? 4 : 3);
    draft.add({draft.numbered(row[0]), draft.numbered(row[1])}, banner.declared, row[2]);
  }
  draft.check_edges_found(promised, found);
}

// Column by column; of a symmetric matrix, only the lower triangle. A zero is no edge.
void read_array(const Banner& banner, Input& input, Rows& row, Draft& draft) {
  choose_weight(banner, draft);
  for (Node to = 0; to < draft.node_count(); ++to) {
    const Node first = banner.declared == Declared::one_way ? 0 : to + (banner.skew ? 1 : 0);
    for (Node from = first; from < draft.node_count(); ++from) {
      if (!row.next()) input.fail("the matrix stops early: is the file truncated?");
      row.expect_size(banner.complex ? 2 : 1);
      const bool zero = real_number(row[0]) == 0.0 && (!banner.complex || real_number(row[1]) == 0.0);
      if (!zero) draft.add({from, to}, banner.declared, row[0]);
    }
  }
  if (row.next()) input.fail("more entries than the matrix has room for");
}

}  // namespace

bool looks_like_matrix_market(const Input& input) { return any_early_row(input, is_banner); }

void read_matrix_market(Input& input, Draft& draft) {
  const Banner banner = banner_of(input);
  Rows row(input, "%#");
  row.find_header(is_size_line, "'ROWS COLUMNS ENTRIES'");
  draft.number_nodes(row[0]);
  if (whole_number(row[1]) != draft.node_count()) {
    input.fail("the matrix has " + in_quotes(row[0]) + " rows and " + in_quotes(row[1]) +
               " columns, but a graph's matrix is square");
  }
  if (banner.dense) {
    read_array(banner, input, row, draft);
  } else {
    read_entries(banner, row, draft);
  }
}

}  // namespace tacet::graph
