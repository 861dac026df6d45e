#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What every reader needs to take a line apart. Letters are ASCII; other bytes pass through untouched.
namespace tacet::graph {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_quote(char c) { return c == '"'; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

[[nodiscard]] std::string lowered(std::string_view text);
[[nodiscard]] bool same_word(std::string_view a, std::string_view b);  // Whatever the case.
[[nodiscard]] bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words);

// Digits alone. A number too large to hold comes out as the largest value, to be refused by a limit.
constexpr std::optional<std::uint64_t> whole_number(std::string_view text) {
  constexpr std::size_t most_digits = 19;
  std::uint64_t value = 0;
  for (const char c : text) {
    if (!is_digit(c)) return std::nullopt;
    value = value * 10 + static_cast<std::uint64_t>(c - '0');
  }
  if (text.empty()) return std::nullopt;
  return text.size() > most_digits ? UINT64_MAX : value;
}

// Also reads "nan" and "inf".
[[nodiscard]] std::optional<double> real_number(std::string_view text);

// Such as "0,5" or "1.234,5".
[[nodiscard]] bool is_number_with_comma(std::string_view text);

// For a message: in quotes, cut short, and without control characters.
[[nodiscard]] std::string in_quotes(std::string_view text, std::size_t longest = 60);

// Cuts lines into fields, which may be in double quotes. Empty fields at the end of a line are left off.
class Fields {
 public:
  static constexpr char blanks = ' ';  // As a separator: any run of spaces and tabs.

  // False if a quote is left open: the rest of the line is then one field. The fields last until the next
  // call, and no longer than `line`.
  bool split(std::string_view line, char separator);

  // For formats that prescribe blanks: a comma or semicolon after the first field takes their place.
  bool split(std::string_view line);

  [[nodiscard]] std::size_t size() const { return fields_.size(); }
  [[nodiscard]] bool empty() const { return fields_.empty(); }
  [[nodiscard]] std::size_t size_with_empty() const { return size_with_empty_; }
  [[nodiscard]] auto begin() const { return fields_.begin(); }
  [[nodiscard]] auto end() const { return fields_.end(); }

  // Empty past the end.
  std::string_view operator[](std::size_t i) const { return i < size() ? fields_[i] : std::string_view(); }

  void keep_first(std::size_t count) { fields_.resize(size_with_empty_ = count); }

 private:
  bool take_quoted(std::string_view line, std::size_t& at);

  std::vector<std::string_view> fields_;
  std::size_t size_with_empty_ = 0;
  std::string unquoted_;
};

// Removes the first line from `text`, and returns it.
std::string_view take_line(std::string_view& text);

}  // namespace tacet::graph
