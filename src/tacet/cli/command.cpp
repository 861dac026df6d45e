#include "tacet/cli/command.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "tacet/base/detail/names.hpp"
#include "tacet/base/error.hpp"

namespace tacet::cli {
namespace {

constexpr std::size_t most_counts = 100'000;

template <class Number>
bool parse_number(const std::string& text, Number& value) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end;
}

template <class Number>
void parse_whole(const std::string& text, Number& value) {
  if (parse_number(text, value)) return;
  throw UsageError(
      fmt::format("'{}' is not a whole number from 0 to {}", text, std::numeric_limits<Number>::max()));
}

}  // namespace

void parse_value(const std::string& text, std::string& value) { value = text; }
void parse_value(const std::string& text, std::uint32_t& value) { parse_whole(text, value); }
void parse_value(const std::string& text, std::uint64_t& value) { parse_whole(text, value); }

void parse_value(const std::string& text, double& value) {
  if (!parse_number(text, value) || !std::isfinite(value))
    throw UsageError(fmt::format("'{}' is not a number", text));
}

void parse_value(const std::string& text, std::vector<std::string>& value) {
  value.assign(1, "");
  for (const char c : text) {
    if (c == ',') {
      value.emplace_back();
    } else if (c != ' ') {
      value.back() += c;
    }
  }
}

void parse_value(const std::string& text, Counts& value) {
  std::vector<std::string> items;
  parse_value(text, items);
  value.values.clear();
  for (const std::string& item : items) {
    const std::size_t dots = item.find("..");
    std::uint32_t first = 0;
    parse_whole(item.substr(0, dots), first);
    std::uint32_t last = first;
    if (dots != std::string::npos) parse_whole(item.substr(dots + 2), last);
    if (last < first) throw UsageError(fmt::format("the range {} runs backwards", item));
    if (value.values.size() + (last - first) >= most_counts) {
      throw UsageError(fmt::format("a list may hold at most {} counts", most_counts));
    }
    for (std::uint64_t count = first; count <= last; ++count) value.values.push_back(count);
  }
}

void parse_value(const std::string& text, report::Format& value) {
  constexpr std::array names{"table", "json", "csv"};
  value = static_cast<report::Format>(index_of_name("format", text, names));
}

Option& Command::add_option(std::string names, std::string value_name, std::string help,
                            std::function<void(const std::string&)> set) {
  return options.emplace_back(
      Option{std::move(names), std::move(value_name), std::move(help), std::move(set)});
}

Option& Command::flag(const char* names, bool& target, const std::string& help) {
  return add_option(names, "", help, [&target](const std::string& /*none*/) { target = true; });
}

void Command::format_option(report::Format& target) {
  option("--format", "FORMAT", target, "table (default), json or csv");
}

}  // namespace tacet::cli
