#include "tacet/graph/read/table_layout.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace tacet::graph {
namespace {

constexpr std::size_t sample_rows = 200;
constexpr std::size_t most_title_rows = 20;
constexpr std::size_t most_columns = 64;  // Of those searched for the two ends.
constexpr std::array separators = {'\t', ';', ',', '|', Fields::blanks};

struct Line {
  std::string_view text;
  std::uint64_t number;
};

struct Row {
  std::vector<std::string> cells;
  std::uint64_t line;

  [[nodiscard]] std::string_view operator[](std::size_t i) const {
    return i < cells.size() ? std::string_view(cells[i]) : "";
  }
  [[nodiscard]] bool is_number(std::size_t i) const { return real_number((*this)[i]).has_value(); }
  [[nodiscard]] bool has_numeric_ends() const { return is_number(0) && is_number(1); }
};

using Sample = std::span<const Row>;

std::vector<Row> rows_of(const std::vector<Line>& lines, char separator) {
  std::vector<Row> rows;
  Fields fields;
  for (const Line& line : lines) {
    fields.split(line.text, separator);
    if (!fields.empty()) rows.push_back({{fields.begin(), fields.end()}, line.number});
  }
  return rows;
}

// Whether `b` is `a` with `from` changed to `to`, at its start or at its end.
bool differ_by(std::string_view a, std::string_view b, std::string_view from, std::string_view to) {
  if (a.starts_with(from) && b.starts_with(to) && a.substr(from.size()) == b.substr(to.size())) return true;
  return a.ends_with(from) && b.ends_with(to) &&
         a.substr(0, a.size() - from.size()) == b.substr(0, b.size() - to.size());
}

// "Source" and "Target", "FromNodeId" and "ToNodeId", "id_src" and "id_dst".
bool name_both_ends(std::string_view a, std::string_view b) {
  for (const std::string_view from :
       {"source", "from", "src", "origin", "start", "tail", "init", "parent", "sender"}) {
    if (a.find(from) == std::string_view::npos) continue;
    for (const std::string_view to : {"target", "to", "dst", "dest", "destination", "tgt", "trg", "end",
                                      "head", "term", "sink", "child", "receiver", "recipient"}) {
      if (differ_by(a, b, from, to)) return true;
    }
  }
  return false;
}

// "node1" and "node2", or "u" and "v". These could be nodes too, if the row `below` has more of their kind.
bool count_both_ends(std::string_view a, std::string_view b, std::string_view below) {
  if (a == "u" && b == "v") return below.size() != 1 || is_digit(below[0]);
  if (a.size() < 3 || is_digit(a[0]) || lowered(below).starts_with(a.substr(0, a.size() - 1))) return false;
  return differ_by(a, b, "1", "2") || differ_by(a, b, "0", "1") || differ_by(a, b, "_a", "_b") ||
         differ_by(a, b, " a", " b") || differ_by(a, b, "nodea", "nodeb");
}

bool recurs(std::string_view name, Sample rows, std::size_t source, std::size_t target) {
  return std::any_of(rows.begin(), rows.end(),
                     [&](const Row& row) { return row[source] == name || row[target] == name; });
}

using Ends = std::pair<std::size_t, std::size_t>;

// The columns that `header` names as an edge's ends. A name that comes up again below is a node.
std::optional<Ends> ends_named_by(const Row& header, Sample below) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(header.cells.size(), most_columns); ++i)
    names.push_back(lowered(header[i]));
  std::optional<Ends> best;
  int best_rank = 0;
  for (std::size_t a = 0; a < names.size(); ++a) {
    for (std::size_t b = 0; b < names.size(); ++b) {
      int rank = name_both_ends(names[a], names[b]) ? 2 : 0;
      if (rank == 0 && count_both_ends(names[a], names[b], below.empty() ? "" : below[0][a])) rank = 1;
      if (names[a] == "source" && names[b] == "target") rank = 3;
      if (rank <= best_rank) continue;
      const bool repeated_header =
          std::any_of(below.begin(), below.end(), [&](const Row& row) { return row.cells == header.cells; });
      if (!repeated_header && (recurs(header[a], below, a, b) || recurs(header[b], below, a, b))) continue;
      best = {a, b};
      best_rank = rank;
    }
  }
  return best;
}

TableLayout with_header(const Row& header, char separator, Ends ends, bool named) {
  return {.separator = separator,
          .lines_above = header.line,
          .columns = header.cells,
          .width = header.cells.size(),
          .source = ends.first,
          .target = ends.second,
          .ends_are_named = named};
}

// A cell such as "1 2 0" or "a b 0" before ",5" shows that the row was cut at the wrong character.
bool is_well_cut(const Row& row, char separator) {
  if (row.cells.size() < 2) return false;
  if (separator == Fields::blanks) return true;
  Fields parts;
  for (const std::size_t end : {0, 1}) {
    parts.split(row[end]);
    if (real_number(parts[0]) && real_number(parts[1])) return false;
    const bool decimal_comma = separator == ',' && end == 0 && row.cells.size() == 2 && parts.size() == 3 &&
                               whole_number(parts[2]) && whole_number(row[1]);
    if (decimal_comma) return false;
  }
  return true;
}

bool cuts_most(Sample rows, char separator) {
  const auto cut =
      std::count_if(rows.begin(), rows.end(), [&](const Row& row) { return is_well_cut(row, separator); });
  return cut > 0 && 2 * static_cast<std::size_t>(cut) >= rows.size();
}

// A title may itself read "From A to B", so a header must be about as wide as the row below it.
std::optional<TableLayout> find_named_header(Sample rows, char separator) {
  for (std::size_t i = 0; i < std::min(rows.size(), most_title_rows) && !rows[i].has_numeric_ends(); ++i) {
    const Sample below = rows.subspan(i + 1);
    const auto ends = ends_named_by(rows[i], below);
    if (!ends) continue;
    if (!below.empty() && separator == Fields::blanks && below[0].cells.size() != rows[i].cells.size())
      continue;
    // Straight below rows of its own width, it is one more edge between nodes with such names.
    const bool follows_edges =
        i > 0 && rows[i - 1].line + 1 == rows[i].line && rows[i - 1].cells.size() == rows[i].cells.size();
    const bool heads_numbers = !below.empty() && below[0].is_number(below[0].cells.size() - 1) &&
                               !rows[i].is_number(rows[i].cells.size() - 1);
    if (follows_edges && !heads_numbers &&
        (below.empty() || !is_any_of(rows[i][ends->second], {"target", "to"})))
      continue;
    return with_header(rows[i], separator, *ends, true);
  }
  return std::nullopt;
}

// How many of the first rows are a title: words above numbers, or a lone cell above a table.
std::size_t title_rows(Sample rows) {
  const auto numbers =
      std::find_if(rows.begin(), rows.end(), [](const Row& row) { return row.has_numeric_ends(); });
  const auto above = static_cast<std::size_t>(numbers - rows.begin());
  const auto numeric =
      std::count_if(numbers, rows.end(), [](const Row& row) { return row.has_numeric_ends(); });
  const bool only_numbers_follow = numeric > 0 && numeric + 1 >= rows.end() - numbers;
  const auto is_words = [&](const Row& row) {
    const Sample below = rows.subspan(&row - rows.data() + 1);
    const auto is_node = [&](std::size_t end) {
      return !row.is_number(end) && !row[end].empty() && recurs(row[end], below, 0, 1);
    };
    return !row.is_number(0) && !is_node(0) && !is_node(1);
  };
  if (only_numbers_follow && above <= most_title_rows && std::all_of(rows.begin(), numbers, is_words)) {
    return above > 0 && rows[above - 1].cells.size() == numbers->cells.size() ? above - 1 : above;
  }
  std::size_t lone = 0;
  while (lone + 1 < rows.size() && rows[lone].cells.size() == 1 && !rows[lone].is_number(0)) ++lone;
  return lone;
}

// Words above a column of numbers.
bool heads_numbers(Sample rows) {
  if (rows.size() < 2 || rows[0].has_numeric_ends()) return false;
  const Sample below = rows.subspan(1);
  if (recurs(rows[0][0], below, 0, 1) || recurs(rows[0][1], below, 0, 1)) return false;
  for (std::size_t i = 0; i < std::min(rows[0].cells.size(), most_columns); ++i) {
    const auto numeric = [&](const Row& row) { return row.is_number(i) || is_number_with_comma(row[i]); };
    if (!numeric(rows[0]) && std::all_of(below.begin(), below.end(), numeric)) return true;
  }
  return false;
}

void refuse_a_matrix(const Input& input, Sample rows) {
  constexpr std::size_t smallest = 3;
  if (rows.size() <= smallest) return;
  const bool labelled = rows[0].cells.size() > smallest && !rows[1].is_number(0) && rows[1].is_number(1) &&
                        rows[0][1] == rows[1][0] && rows[0][2] == rows[2][0];
  const bool square = (rows[0].cells.size() == rows.size() || rows[0].cells.size() >= sample_rows) &&
                      real_number(rows[0][0]) == 0.0 && real_number(rows[1][1]) == 0.0;
  const bool numbered = rows[0][0].empty() && rows[0][1] == rows[1][0] && rows[0][2] == rows[2][0];
  if (labelled || square || numbered) {
    input.fail_at(rows[0].line, "this looks like an adjacency matrix; a table needs one row for each edge");
  }
}

// Textbooks begin a list with "N", with "N" and "M" on a row each, or with "N M". Rows too narrow to be edges
// can be nothing else. Removes them from `rows`.
std::vector<std::uint64_t> take_counts(Sample& rows) {
  if (rows.size() < 3) return {};
  std::size_t width = 0;
  while (width < rows[2].cells.size() && !rows[2][width].starts_with('#')) ++width;
  std::vector<std::uint64_t> counts;
  std::size_t taken = 0;
  for (; taken < 2 && rows[taken].cells.size() < width; ++taken) {
    for (const std::string& cell : rows[taken].cells) {
      const auto count = whole_number(cell);
      if (!count || counts.size() == 2) return {};
      counts.push_back(*count);
    }
  }
  rows = rows.subspan(taken);
  return counts;
}

TableLayout infer_layout(const Input& input, Sample rows, char separator) {
  std::vector<std::uint64_t> counts = take_counts(rows);
  refuse_a_matrix(input, rows);
  rows = rows.subspan(title_rows(rows));
  if (rows.empty()) return {};
  const Row& first = rows[0];
  const bool indexed =
      first.cells.size() > 2 && is_any_of(first[0], {"", "id", "index", "edge", "edge_id", "link_id"});
  if (heads_numbers(rows) || (indexed && first[0].empty())) {
    return with_header(first, separator, indexed ? Ends{1, 2} : Ends{0, 1}, false);
  }
  return {.separator = separator,
          .lines_above = first.line - 1,
          .counts = std::move(counts),
          .width = first.cells.size()};
}

// SNAP and others put the header in a comment: "# FromNodeId ToNodeId Weight".
void take_header_from_comment(std::string_view comment, TableLayout& layout) {
  comment.remove_prefix(std::min(comment.find_first_not_of("#%/ \t"), comment.size()));
  for (const char separator : {layout.separator, Fields::blanks}) {
    for (const Row& row : rows_of({{comment, layout.lines_above}}, separator)) {
      const auto ends = row.cells.size() == layout.width ? ends_named_by(row, {}) : std::nullopt;
      if (ends) layout = with_header(row, layout.separator, *ends, true);
    }
  }
}

TableLayout layout_of_lines(const Input& input, const std::vector<Line>& lines) {
  for (const char separator : separators) {
    const std::vector<Row> rows = rows_of(lines, separator);
    if (separator != Fields::blanks && !cuts_most(rows, separator) && rows.size() > most_title_rows) continue;
    if (const auto layout = find_named_header(rows, separator)) return *layout;
  }
  for (const char separator : separators) {
    const std::vector<Row> rows = rows_of(lines, separator);
    if (separator == Fields::blanks || cuts_most(rows, separator))
      return infer_layout(input, rows, separator);
  }
  return {};
}

}  // namespace

bool is_comment(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('#') || line.starts_with('%') || line.starts_with("//");
}

std::optional<std::string_view> take_dictionary(std::string_view& line) {
  const std::string_view text = trimmed(line);
  const std::size_t brace = text.ends_with('}') ? text.find('{') : std::string_view::npos;
  if (brace == std::string_view::npos || brace == 0 || (text[brace + 1] != '\'' && text[brace + 1] != '}')) {
    return std::nullopt;
  }
  line = text.substr(0, brace - 1);
  return text.substr(brace);
}

TableLayout layout_of_table(const Input& input) {
  std::vector<Line> lines;
  std::string_view last_comment;
  std::string_view text = input.preview();
  for (std::uint64_t number = 1; !text.empty() && lines.size() < sample_rows; ++number) {
    std::string_view line = take_line(text);
    take_dictionary(line);
    if (is_comment(line)) {
      if (lines.empty()) last_comment = line;
    } else if (!trimmed(line).empty()) {
      lines.push_back({line.substr(0, line.find(" # ")), number});
    }
  }
  TableLayout layout = layout_of_lines(input, lines);
  if (layout.columns.empty()) take_header_from_comment(last_comment, layout);
  const std::vector<Row> rows = rows_of(lines, layout.separator);
  layout.numeric =
      !rows.empty() && rows.back().is_number(layout.source) && rows.back().is_number(layout.target);
  layout.third_column_has_numbers = std::any_of(rows.begin(), rows.end(), [&](const Row& row) {
    return row.line > layout.lines_above && (row.is_number(2) || is_number_with_comma(row[2]));
  });
  return layout;
}

}  // namespace tacet::graph
