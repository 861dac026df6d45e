#pragma once

#include <string_view>

#include "tacet/graph/read/input.hpp"
#include "tacet/graph/read/text.hpp"

namespace tacet::graph {

// The lines of DIMACS, METIS, Matrix Market and Pajek files, as fields.
class Rows : public Fields {
 public:
  // Lines that begin with one of `comment_marks` are passed over.
  Rows(Input& input, std::string_view comment_marks) : input_(input), comment_marks_(comment_marks) {}

  bool next_even_if_empty();
  bool next();

  // Passes over a title, up to the first row that `is_header`.
  void find_header(bool (*is_header)(const Fields&), std::string_view description);

  // Fails if the row has other than `count` fields.
  void expect_size(std::size_t count) const;

 private:
  Input& input_;
  std::string_view comment_marks_;
};

// Whether any of the first lines of the input passes `test`.
bool any_early_row(const Input& input, bool (*test)(const Fields&));

// For a row of `found` fields where `expected` belong.
[[noreturn]] void fail_for_size(const Input& input, std::size_t expected, std::size_t found);

}  // namespace tacet::graph
