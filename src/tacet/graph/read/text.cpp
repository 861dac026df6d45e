#include "tacet/graph/read/text.hpp"

#include <algorithm>
#include <charconv>
#include <memory>

namespace tacet::graph {
namespace {

constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

std::string lowered(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = lower(c);
  return result;
}

bool same_word(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lower(x) == lower(y); });
}

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view other) { return same_word(word, other); });
}

std::optional<double> real_number(std::string_view text) {
  if (const auto whole = whole_number(text); whole && *whole != UINT64_MAX)
    return static_cast<double>(*whole);
  // A default weight is read again for every edge. The largest double has 309 digits.
  constexpr std::size_t longest = 400;
  if (text.size() > longest) return std::nullopt;
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const char* const last = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), last, value);
  return error == std::errc{} && stop == last ? std::optional(value) : std::nullopt;
}

bool is_number_with_comma(std::string_view text) {
  const std::size_t comma = text.find(',');
  return comma != std::string_view::npos && comma + 1 < text.size() && is_digit(text[comma + 1]) &&
         text.find_first_not_of("0123456789.,+-eE") == std::string_view::npos;
}

std::string in_quotes(std::string_view text, std::size_t longest) {
  std::string result = "'";
  for (const char c : text.substr(0, longest))
    result += static_cast<unsigned char>(c) < ' ' || c == 0x7f ? ' ' : c;
  return result + (text.size() > longest ? "...'" : "'");
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// As in RFC 4180, two quotes inside a quoted field stand for one.
bool Fields::take_quoted(std::string_view line, std::size_t& at) {
  unquoted_.reserve(line.size());  // Once for each line, so that earlier fields stay where they are.
  const std::size_t begin = unquoted_.size();
  for (++at; at < line.size(); ++at) {
    const bool quote = is_quote(line[at]);
    if (quote) ++at;
    if (quote && (at == line.size() || !is_quote(line[at]))) {
      fields_.push_back(trimmed(std::string_view(unquoted_).substr(begin)));
      return true;
    }
    unquoted_ += line[at];
  }
  return false;
}

bool Fields::split(std::string_view line, char separator) {
  fields_.clear();
  unquoted_.clear();
  const bool by_blanks = separator == blanks;
  const auto separates = [&](char c) { return by_blanks ? is_blank(c) : c == separator; };
  const auto skip_padding = [&](std::size_t& at) {
    while (at < line.size() && is_blank(line[at]) && (by_blanks || line[at] != separator)) ++at;
  };
  for (std::size_t at = 0; at <= line.size(); ++at) {
    skip_padding(at);
    if (by_blanks && at == line.size()) break;
    const std::size_t begin = at;
    if (at < line.size() && is_quote(line[at])) {
      if (!take_quoted(line, at)) {
        fields_.push_back(line.substr(begin));
        return false;
      }
      if (!by_blanks) skip_padding(at);
      if (at == line.size() || separates(line[at])) continue;
      fields_.pop_back();  // Text follows the closing quote, so the quotes were part of the field.
    }
    while (at < line.size() && !separates(line[at])) ++at;
    const std::string_view field(line.data() + begin, at - begin);
    fields_.push_back(by_blanks ? field : trimmed(field));
  }
  size_with_empty_ = fields_.size();
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
  return true;
}

bool Fields::split(std::string_view line) {
  line = trimmed(line);
  std::size_t at = 0;
  while (at < line.size() && !is_blank(line[at]) && line[at] != ',' && line[at] != ';') ++at;
  while (at < line.size() && is_blank(line[at])) ++at;
  return split(line, at < line.size() && (line[at] == ',' || line[at] == ';') ? line[at] : blanks);
}

}  // namespace tacet::graph
