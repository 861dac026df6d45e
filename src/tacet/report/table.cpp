#include "tacet/report/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tacet::report {
namespace {

using Line = std::vector<std::string>;
constexpr std::string_view interval_suffix = "_ci95";

// A value as text. People get a few digits; CSV gets all of them.
struct Text {
  bool rounded;

  std::string operator()(std::monostate /*nothing*/) const { return rounded ? "-" : ""; }
  std::string operator()(const auto& scalar) const { return fmt::format("{}", scalar); }
  std::string operator()(double number) const {
    if (!std::isfinite(number)) return (*this)(std::monostate{});
    if (!rounded) return fmt::format("{}", number);
    if (number == std::floor(number) && std::abs(number) < 1e15) return fmt::format("{:.0f}", number);
    return std::abs(number) >= 1 ? fmt::format("{:.2f}", number) : fmt::format("{:.3g}", number);
  }
  std::string operator()(const Array& items) const {
    std::string text;
    for (const Value& item : items) text.append(&item == items.data() ? "" : " ").append(of(item));
    return text;
  }
  std::string operator()(const Object& fields) const {
    std::string text;
    for (const auto& [name, value] : fields) {
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, of(value));
    }
    return text;
  }
  std::string of(const Value& value) const { return std::visit(*this, value.held); }
};

// The header and then a line for each row. A column exists if any row has it.
class Grid {
 public:
  void begin_row() { lines_.emplace_back(lines_[0].size()); }

  std::string& cell(std::string_view column) {
    const auto index = static_cast<std::size_t>(std::ranges::find(lines_[0], column) - lines_[0].begin());
    if (index == lines_[0].size()) {
      for (Line& line : lines_) line.emplace_back();
      lines_[0].back() = column;
    }
    return lines_.back()[index];
  }

  const std::vector<Line>& lines() const { return lines_; }

 private:
  std::vector<Line> lines_{1};
};

// Characters, as opposed to UTF-8 bytes.
std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

std::string align(const std::vector<Line>& lines) {
  std::vector<std::size_t> widths(lines[0].size());
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], width_of(line[i]));
  }
  std::string text;
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i)
      text.append(line[i]).append(widths[i] + 2 - width_of(line[i]), ' ');
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

std::string render_for_people(const Table& table) {
  Grid grid;
  for (const Row& row : table) {
    grid.begin_row();
    for (const auto& [name, value] : row) {
      std::string text = Text{.rounded = true}.of(value);
      // A name from a user's file must not be able to steer the terminal.
      std::ranges::replace_if(text, [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; }, '?');
      if (!name.ends_with(interval_suffix)) {
        grid.cell(name) = std::move(text);
      } else if (text != "-") {
        grid.cell(std::string_view(name).substr(0, name.size() - interval_suffix.size()))
            .append(" ± ")
            .append(text);
      }
    }
  }
  const std::vector<Line>& lines = grid.lines();
  std::string across = align(lines);
  constexpr std::size_t widest_single_row = 100;
  if (table.size() > 1 || across.size() <= 2 * widest_single_row) return across;
  std::vector<Line> down;
  down.reserve(lines[0].size());
  for (std::size_t i = 0; i < lines[0].size(); ++i) down.push_back({lines[0][i], lines[1][i]});
  return align(down);
}

std::string defuse_formula(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(text.begin(), '\'');
  return text;
}

void fill_csv(Grid& grid, const std::string& prefix, const Object& fields) {
  for (const auto& [name, value] : fields) {
    if (const auto* inner = std::get_if<Object>(&value.held)) {
      fill_csv(grid, prefix + name + '.', *inner);
      continue;
    }
    std::string text = Text{.rounded = false}.of(value);
    const bool is_number =
        std::holds_alternative<std::int64_t>(value.held) || std::holds_alternative<double>(value.held);
    grid.cell(defuse_formula(prefix + name)) = is_number ? std::move(text) : defuse_formula(std::move(text));
  }
}

std::string quote_csv(const std::string& cell) {
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string render_csv(const Table& table) {
  Grid grid;
  for (const Row& row : table) {
    grid.begin_row();
    fill_csv(grid, "", row);
  }
  std::string text;
  for (const Line& line : grid.lines()) {
    for (const std::string& cell : line) text.append(&cell == line.data() ? "" : ",").append(quote_csv(cell));
    text += '\n';
  }
  return text;
}

std::string render_json(const Table& table) {
  std::string text = "[";
  for (const Row& row : table) text.append(&row == table.data() ? "\n  " : ",\n  ").append(to_json(row));
  return text + "\n]\n";
}

}  // namespace

std::string render(const Table& table, Format format) {
  if (format == Format::json) return render_json(table);
  if (table.empty()) return {};
  return format == Format::csv ? render_csv(table) : render_for_people(table);
}

}  // namespace tacet::report
