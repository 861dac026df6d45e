#include "tacet/cli/config_file.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>
#include <string_view>

#include "tacet/base/error.hpp"

namespace tacet::cli {
namespace {

constexpr std::string_view quotes = "\"'";

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

std::string unquoted(const std::string& text) {
  const bool quoted =
      text.size() > 1 && quotes.find(text.front()) != std::string_view::npos && text.back() == text.front();
  return quoted ? text.substr(1, text.size() - 2) : text;
}

bool next_line(std::istream& lines, std::string& line) {
  if (!std::getline(lines, line)) return false;
  line = trimmed(line.substr(0, line.find('#')));
  return true;
}

// Unlike `[::1]:7600`, whose first bracket holds no other and is followed by a port.
bool is_array(const std::string& value) {
  if (!value.starts_with('[')) return false;
  const std::size_t bracket = value.find_first_of("[]", 1);
  return bracket == std::string::npos || value.compare(bracket, 2, "]:") != 0;
}

std::string array_items(const std::string& name, std::string value, std::istream& lines) {
  for (std::string line; !value.ends_with(']'); value += " " + line) {
    if (!next_line(lines, line)) throw UsageError("the list of '" + name + "' has no closing ]");
  }
  std::string items = trimmed(value.substr(1, value.size() - 2));
  // TOML allows a last comma. Where items are quoted, an unset variable would leave "" after it.
  if (items.ends_with("\",") || items.ends_with("',")) items.pop_back();
  return items;
}

std::string unquote_items(const std::string& value) {
  std::string whole = unquoted(value);
  if (whole.find_first_of(quotes) == std::string::npos) return whole;
  std::istringstream items(value + ",");
  std::string list;
  for (std::string item; std::getline(items, item, ',');) list += unquoted(trimmed(item)) + ",";
  list.pop_back();
  return list;
}

}  // namespace

Settings read_settings(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::ranges::replace(text, '\r', '\n');
  std::istringstream lines(text);
  Settings settings;
  for (std::string line; next_line(lines, line);) {
    const std::size_t equals = line.find('=');
    std::string name = unquoted(trimmed(line.substr(0, equals)));
    for (char& c : name) c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (line.empty() || line.starts_with(';') || name == "[default]") continue;
    std::string value = equals == std::string::npos ? "true" : trimmed(line.substr(equals + 1));
    if (is_array(value)) value = array_items(name, value, lines);
    settings[name].push_back(unquote_items(value));
  }
  return settings;
}

}  // namespace tacet::cli
