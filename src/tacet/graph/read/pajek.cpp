// Pajek: "*Vertices N", then sections of arcs or edges, as pairs, as lists or as a matrix.
#include <algorithm>

#include "tacet/graph/read/formats.hpp"
#include "tacet/graph/read/rows.hpp"

namespace tacet::graph {
namespace {

bool is_vertices_line(const Fields& row) { return same_word(row[0], "*vertices"); }

// What may follow an edge's ends in place of a weight: a drawing parameter, or the times when it exists.
bool begins_drawing(std::string_view field) {
  return field.starts_with('[') ||
         is_any_of(field, {"c",  "p",    "w",   "s",    "a",  "ap", "l",  "lc", "lp", "lr",
                           "la", "lphi", "fos", "font", "h1", "h2", "a1", "a2", "k1", "k2"});
}

class PajekReader {
 public:
  PajekReader(Input& input, Draft& draft) : input_(input), draft_(draft), row_(input, "%#") {}

  void read() {
    row_.find_header(is_vertices_line, "'*Vertices NODES'");
    draft_.number_nodes(row_[1]);
    first_mode_ =
        static_cast<Node>(std::min<std::uint64_t>(whole_number(row_[2]).value_or(0), draft_.node_count()));
    draft_.use_only_weight(true);
    while (row_.next()) {
      if (row_[0].starts_with('*')) {
        start_section();
      } else {
        (this->*read_row_)();
      }
    }
    end_section();
    if (!has_links_ && draft_.node_count() > 1)
      input_.fail("no *Edges or *Arcs section: is the file truncated?");
  }

 private:
  void start_section() {
    end_section();
    const std::string keyword = lowered(row_[0]);
    declared_ = keyword.starts_with("*edges") ? Declared::two_way : Declared::one_way;
    if (is_any_of(keyword, {"*arcs", "*edges"})) {
      read_row_ = &PajekReader::read_pair;
    } else if (is_any_of(keyword, {"*arcslist", "*edgeslist"})) {
      read_row_ = &PajekReader::read_list;
    } else if (keyword == "*matrix") {
      read_row_ = &PajekReader::read_matrix_row;
      cell_ = 0;
    } else if (is_any_of(keyword, {"*partition", "*vector", "*permutation", "*cluster", "*hierarchy"})) {
      read_row_ =
          &PajekReader::ignore_row;  // A project file's data on the nodes, with a *Vertices of its own.
    } else if (keyword == "*network" || (keyword == "*vertices" && read_row_ != &PajekReader::ignore_row)) {
      input_.fail("the file holds a second network; put each in a file of its own");
    } else if (keyword != "*vertices") {
      input_.fail("unknown section " + in_quotes(row_[0]));
    }
    has_links_ = has_links_ || read_row_ != &PajekReader::ignore_row;
  }

  void end_section() const {
    if (read_row_ == &PajekReader::read_matrix_row && cell_ < matrix_cells()) {
      input_.fail("the matrix stops early: is the file truncated?");
    }
  }

  void ignore_row() {}
  void read_vertex() { static_cast<void>(draft_.numbered(row_[0])); }

  // "[RELATION:] FROM TO [WEIGHT] [how to draw it]"
  void read_pair() {
    const std::size_t first = row_[0].ends_with(':') ? 1 : 0;
    const std::string_view weight = row_[first + 2];
    const bool drawing_only = weight.empty() || (!is_digit(weight[0]) && begins_drawing(weight));
    if (!drawing_only && whole_number(row_[first + 3])) fail_for_size(input_, first + 3, row_.size());
    draft_.add({draft_.numbered(row_[first]), draft_.numbered(row_[first + 1])}, declared_,
               drawing_only ? std::nullopt : std::optional(weight));
  }

  void read_list() {
    const Node from = draft_.numbered(row_[0]);
    for (std::size_t i = 1; i < row_.size(); ++i) draft_.add({from, draft_.numbered(row_[i])}, declared_);
  }

  // In a two-mode network the rows are the first mode's nodes, and the columns the others.
  [[nodiscard]] std::uint64_t matrix_width() const { return draft_.node_count() - first_mode_; }
  [[nodiscard]] std::uint64_t matrix_cells() const {
    return matrix_width() * (first_mode_ > 0 ? first_mode_ : draft_.node_count());
  }

  void read_matrix_row() {
    for (const std::string_view value : row_) {
      if (cell_ == matrix_cells()) input_.fail("more entries than the matrix has room for");
      const Edge edge{static_cast<Node>(cell_ / matrix_width()),
                      static_cast<Node>(first_mode_ + cell_ % matrix_width())};
      if (real_number(value) != 0.0) draft_.add(edge, first_mode_ > 0 ? Declared::two_way : declared_, value);
      ++cell_;
    }
  }

  Input& input_;
  Draft& draft_;
  Rows row_;
  void (PajekReader::*read_row_)() = &PajekReader::read_vertex;
  Declared declared_ = Declared::two_way;
  Node first_mode_ = 0;
  std::uint64_t cell_ = 0;
  bool has_links_ = false;
};

}  // namespace

bool looks_like_pajek(const Input& input) { return any_early_row(input, is_vertices_line); }

void read_pajek(Input& input, Draft& draft) { PajekReader(input, draft).read(); }

}  // namespace tacet::graph
