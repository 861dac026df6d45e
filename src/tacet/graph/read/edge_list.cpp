// One edge on each row: SNAP's and KONECT's lists, networkx's, and CSV in its many dialects.
#include <algorithm>

#include "tacet/graph/read/formats.hpp"
#include "tacet/graph/read/rows.hpp"
#include "tacet/graph/read/table_layout.hpp"

namespace tacet::graph {
namespace {

constexpr auto npos = std::string_view::npos;

// The entries of "{'weight': 3, 'colour': 'red'}".
template <class Visit>
void for_each_entry(std::string_view dictionary, Visit visit) {
  for (std::size_t colon = dictionary.find("':"); colon != npos; colon = dictionary.find("':")) {
    const std::string_view before = dictionary.substr(0, colon);
    dictionary.remove_prefix(colon + 2);
    const std::string_view value = dictionary.substr(0, dictionary.find_first_of(",}"));
    dictionary.remove_prefix(value.size());
    visit(before.substr(before.rfind('\'') + 1), trimmed(value));
  }
}

class EdgeListReader {
 public:
  EdgeListReader(Input& input, Draft& draft)
      : input_(input), draft_(draft), layout_(layout_of_table(input)) {}

  void read() {
    const std::vector<std::string> keys = dictionary_keys();
    while (const auto line = input_.next_line()) {
      if (is_comment(*line)) {
        read_comment(*line);
      } else if (input_.line_number() > layout_.lines_above && split(*line)) {
        if (rows_++ == 0) choose_columns(keys);
        read_edge();
      }
    }
    if (rows_ < promised_) draft_.check_edges_found(promised_, rows_);
    check_counts();
    refuse_a_doubtful_first_row();
    refuse_a_row_of_counts();
    draft_.refuse_respelled_numbers();
  }

 private:
  struct FirstRow {
    std::string source;
    std::string target;
    std::string third;
    std::uint64_t line = 0;
    Node last_node = 0;
  };
  [[nodiscard]] std::vector<std::string> dictionary_keys() const {
    constexpr std::size_t most_keys = 200;
    std::vector<std::string> keys;
    for (std::string_view text = input_.preview(); !text.empty();) {
      std::string_view line = take_line(text);
      for_each_entry(take_dictionary(line).value_or(""),
                     [&](std::string_view key, std::string_view /*value*/) {
                       if (keys.size() < most_keys && std::find(keys.begin(), keys.end(), key) == keys.end())
                         keys.emplace_back(key);
                     });
    }
    return keys;
  }

  void read_comment(std::string_view line) {
    refuse_a_doubtful_comment(line);
    if (rows_ > 0) return;
    // SNAP: "# Directed graph" and "# Nodes: 5 Edges: 8". KONECT: "% asym posweighted" and "% 8 5 5".
    const std::string_view text = trimmed(line);
    Fields words;
    words.split(text.substr(std::min(text.find_first_not_of("#%/"), text.size())), Fields::blanks);
    if (is_any_of(words[0], {"directed", "asym"})) direction_ = Declared::one_way;
    if (text[0] == '%' && is_any_of(words[0], {"sym", "asym", "bip"})) konect_ = true;
    if (text[0] == '%' && words[0] == "bip")
      input_.fail("a bipartite list numbers its two sides apart, so an id is not one node");
    if (same_word(words[0], "nodes:") && same_word(words[2], "edges:") && whole_number(words[3])) {
      promised_ = draft_.edges_promised(words[3]);
    }
    if (konect_ && words.size() == 3 && whole_number(words[0]) && words[1] == words[2])
      promised_ = draft_.edges_promised(words[0]);
  }

  // Where nodes are words, "#rust,#cpp" may well be an edge.
  void refuse_a_doubtful_comment(std::string_view line) {
    const bool is_header = !layout_.columns.empty() && input_.line_number() <= layout_.lines_above;
    if (layout_.numeric || layout_.separator == Fields::blanks || is_header) return;
    row_.split(line, layout_.separator);
    if (row_.size() >= std::max<std::size_t>(layout_.width, 2) && row_[0].size() > 1 &&
        !is_blank(row_[0][1])) {
      input_.fail(in_quotes(line) +
                  " could be a comment or an edge: put a space after the mark, or the name in quotes");
    }
  }

  // False for a row without content.
  bool split(std::string_view line) {
    dictionary_ = take_dictionary(line);
    if (!row_.split(line, layout_.separator)) split_across_lines(line);
    // Typed by hand, a list may have tabs on some rows and spaces on others.
    const bool spaces_for_tabs = layout_.separator == '\t' && row_.size_with_empty() < layout_.width &&
                                 layout_.columns.empty() && !input_.line_is_unfinished();
    if (spaces_for_tabs) row_.split(line, Fields::blanks);
    if ((layout_.separator == Fields::blanks || spaces_for_tabs) && row_.size() > 2) {
      const auto remark =
          std::find_if(row_.begin() + 2, row_.end(), [](auto field) { return field.starts_with('#'); });
      if (remark != row_.end()) row_.keep_first(static_cast<std::size_t>(remark - row_.begin()));
    }
    return !row_.empty();
  }

  // A quoted field may hold line ends.
  void split_across_lines(std::string_view first) {
    constexpr int most_lines = 100;
    const std::uint64_t start = input_.line_number();
    joined_ = first;
    for (int lines = 1; lines < most_lines && joined_.size() < max_line_bytes; ++lines) {
      const auto line = input_.next_line();
      if (!line) break;
      joined_.append("\n").append(*line);
      if (line->find('"') != npos && row_.split(joined_, layout_.separator)) return;
    }
    input_.fail_at(start, "a quote is never closed: is the file truncated?");
  }

  void choose_columns(const std::vector<std::string>& keys) {
    if (dictionary_) {
      if (const auto chosen = draft_.choose_weight(keys, {"weight"})) weight_key_ = keys[*chosen];
    } else if (layout_.columns.empty()) {
      choose_numbered_column();
    } else {
      choose_named_columns();
    }
  }

  void choose_numbered_column() {
    std::vector<std::string> numbers;
    for (std::size_t column = 3; column <= layout_.width; ++column) numbers.push_back(std::to_string(column));
    const bool numeric = layout_.third_column_has_numbers;
    if (numeric && layout_.width > 3 && !konect_ && !draft_.weight_is_named()) {
      draft_.give_up_weights("no header says which of the " + std::to_string(layout_.width) +
                             " columns is the weight, or whether a comma is a decimal comma: add one, or say "
                             "--weight 3");
      return;
    }
    const auto chosen = draft_.choose_weight(numbers, {numeric ? "3" : ""});
    if (chosen) weight_column_ = *chosen + 2;
  }

  void choose_named_columns() {
    std::vector<std::string> names;
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < layout_.columns.size(); ++i) {
      if (i == layout_.source || i == layout_.target || layout_.columns[i].empty()) continue;
      if (same_word(layout_.columns[i], "type")) type_column_ = i;
      names.push_back(layout_.columns[i]);
      positions.push_back(i);
    }
    const auto chosen = draft_.choose_weight(
        names, {"weight", "weights", "w", "cost", "distance", "dist", "length", "value"});
    if (chosen) weight_column_ = positions[*chosen];
    if (!layout_.ends_are_named) {
      if (is_any_of(layout_.columns[layout_.target], {"weight", "type"})) {
        input_.fail_at(
            layout_.lines_above,
            "the header does not say which two columns hold an edge's ends: call them source and target");
      }
      draft_.note(input_.name() + ": taking line " + std::to_string(layout_.lines_above) +
                  " as a header, and columns " + in_quotes(layout_.columns[layout_.source]) + " and " +
                  in_quotes(layout_.columns[layout_.target]) + " as each edge's ends");
    }
  }

  // Under a header, a row may leave its last cells out, unless the file stops there too.
  void check_width() const {
    const std::size_t needed = std::max(layout_.source, layout_.target) + 1;
    if (row_.size() < needed) fail_for_size(input_, std::max(needed, layout_.width), row_.size());
    const bool may_be_short = !layout_.columns.empty() && !input_.line_is_unfinished();
    if (row_.size() > layout_.width || (row_.size_with_empty() < layout_.width && !may_be_short)) {
      fail_for_size(input_, layout_.width, row_.size());
    }
  }

  void remember_first_row(Edge edge) {
    first_row_ = {std::string(row_[layout_.source]), std::string(row_[layout_.target]), std::string(row_[2]),
                  input_.line_number(), edge.to};
  }

  void read_edge() {
    check_width();
    const std::string_view source = row_[layout_.source];
    const std::string_view target = row_[layout_.target];
    if (!layout_.columns.empty() && source == layout_.columns[layout_.source] &&
        target == layout_.columns[layout_.target]) {
      return;  // The header again, where files were joined.
    }
    const Edge edge{draft_.named(source), draft_.named(target)};
    if (rows_ == 1) remember_first_row(edge);
    if (rows_ > 1 && std::min(edge.from, edge.to) <= first_row_.last_node) first_row_recurs_ = true;

    std::optional<std::string_view> weight;
    if (weight_column_) weight = row_[*weight_column_];
    if (dictionary_) {
      for_each_entry(*dictionary_, [&](std::string_view key, std::string_view value) {
        if (key == weight_key_) weight = value;
      });
    }
    Declared direction = direction_;
    if (type_column_ && same_word(row_[*type_column_], "directed")) direction = Declared::one_way;
    draft_.add(edge, direction, weight);
  }

  // Two words at the top of a CSV file that no other row mentions may be a header that we do not know.
  void refuse_a_doubtful_first_row() const {
    const bool words_above_numbers = layout_.numeric && !real_number(first_row_.source) && !first_row_recurs_;
    if (words_above_numbers && !layout_.columns.empty())
      input_.fail_at(first_row_.line, "words between the header and the numbers: is this a second header?");
    const bool words = !layout_.numeric && std::min(first_row_.source.size(), first_row_.target.size()) > 2;
    const bool other_names_recur = draft_.node_count() < 2 * rows_;
    if (!words || first_row_recurs_ || !other_names_recur || !layout_.columns.empty()) return;
    if (layout_.separator != Fields::blanks) refuse_first_row("a header");
    draft_.note(input_.name() + ": taking line " + std::to_string(first_row_.line) +
                " as an edge, though no other line mentions its ends; if it is a title, put # before it");
  }

  // A lone count is of the nodes or of the edges. Of two, the second is of the edges.
  void check_counts() const {
    const std::vector<std::uint64_t>& counts = layout_.counts;
    if (counts.size() == 2) {
      // Where ids start at 0, some give the highest. Any lower, and the row may be an edge that lacks a
      // weight.
      if (counts[0] < draft_.node_count() - 1) {
        input_.fail_at(layout_.lines_above,
                       "the row is narrower than the edges below, but too low to count their " +
                           std::to_string(draft_.node_count()) + " nodes");
      }
      draft_.check_edges_found(counts[1], rows_);
    }
    if (counts.empty() || counts[0] == draft_.node_count() || (counts.size() == 1 && counts[0] == rows_))
      return;
    draft_.note(input_.name() + ": the count above the edges is " + std::to_string(counts[0]) +
                ", but the graph has the " + std::to_string(draft_.node_count()) + " nodes that they name");
  }

  // Counts as wide as the edges below them: "N M", "N M SOURCE", or a matrix's "N N M".
  void refuse_a_row_of_counts() const {
    constexpr std::uint64_t beyond_chance = 5;
    const std::uint64_t nodes = whole_number(first_row_.source).value_or(0);
    const bool nodes_fit = nodes + 2 >= draft_.node_count();
    const std::string& edges =
        first_row_.source == first_row_.target && layout_.width == 3 ? first_row_.third : first_row_.target;
    if (layout_.counts.empty() && layout_.width <= 3 && rows_ > beyond_chance &&
        whole_number(edges) == rows_ - 1 && nodes_fit) {
      refuse_first_row("the numbers of nodes and edges");
    }
  }

  void refuse_first_row(std::string_view other_meaning) const {
    if (!layout_.columns.empty()) return;
    input_.fail_at(first_row_.line, in_quotes(first_row_.source + ", " + first_row_.target) + " could be " +
                                        std::string(other_meaning) +
                                        " or an edge: put a header that says source and target in its place, "
                                        "or above it if it is an edge");
  }

  Input& input_;
  Draft& draft_;
  const TableLayout layout_;
  Fields row_;
  std::string joined_;
  std::optional<std::string_view> dictionary_;
  std::optional<std::size_t> weight_column_;
  std::optional<std::size_t> type_column_;
  std::string weight_key_;
  FirstRow first_row_;
  bool first_row_recurs_ = false;
  Declared direction_ = Declared::two_way;
  bool konect_ = false;
  std::uint64_t rows_ = 0;
  std::uint64_t promised_ = 0;
};

}  // namespace

void read_edge_list(Input& input, Draft& draft) { EdgeListReader(input, draft).read(); }

}  // namespace tacet::graph
