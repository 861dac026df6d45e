#include "tacet/graph/read/rows.hpp"

#include <algorithm>
#include <string>

namespace tacet::graph {

bool Rows::next_even_if_empty() {
  while (const auto line = input_.next_line()) {
    const std::string_view text = trimmed(*line);
    const std::string_view bare = text.substr(text.starts_with('"') ? 1 : 0);
    if (!bare.empty() && std::count(comment_marks_.begin(), comment_marks_.end(), bare[0]) > 0) continue;
    split(text);  // An open quote is harmless in a label, and is no number anywhere else.
    return true;
  }
  return false;
}

bool Rows::next() {
  while (next_even_if_empty()) {
    if (!empty()) return true;
  }
  return false;
}

void Rows::find_header(bool (*is_header)(const Fields&), std::string_view description) {
  constexpr int most_title_rows = 20;
  for (int skipped = 0; skipped <= most_title_rows && next(); ++skipped) {
    if (is_header(*this)) return;
    if (whole_number((*this)[1]) && whole_number((*this)[size() - 1]) && (*this)[0].size() == 1) break;
  }
  input_.fail(std::string("expected a header such as ")
                  .append(description)
                  .append(" (--input-format names another format)"));
}

void Rows::expect_size(std::size_t count) const {
  if (size() != count) fail_for_size(input_, count, size());
}

bool any_early_row(const Input& input, bool (*test)(const Fields&)) {
  constexpr int early_rows = 500;
  std::string_view text = input.preview();
  Fields fields;
  for (int row = 0; row < early_rows && !text.empty(); ++row) {
    if (fields.split(take_line(text)) && test(fields)) return true;
  }
  return false;
}

void fail_for_size(const Input& input, std::size_t expected, std::size_t found) {
  input.fail("expected " + std::to_string(expected) + " fields, found " + std::to_string(found) +
             (found < expected ? ": is the line truncated?"
                               : ": is there a decimal comma, or a separator in a field without quotes?"));
}

}  // namespace tacet::graph
