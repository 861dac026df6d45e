#include "tacet/protocol/termination/detail/stall_report.hpp"

namespace tacet {
namespace {

// The lists themselves are complete. The text is for a log.
constexpr std::size_t most_shown = 16;

std::string join(const std::vector<std::string>& items, const char* separator) {
  std::string text;
  for (std::size_t i = 0; i < items.size() && i < most_shown; ++i)
    text += (i > 0 ? separator : "") + items[i];
  if (items.size() > most_shown) text += " and " + std::to_string(items.size() - most_shown) + " more";
  return text;
}

std::string ranges(const std::vector<int>& ranks) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    runs.push_back(std::to_string(ranks[first]) + (last > first ? "-" + std::to_string(ranks[last]) : ""));
  }
  return (ranks.size() == 1 ? "rank " : "ranks ") + join(runs, ", ");
}

std::string messages(std::uint64_t count) {
  return std::to_string(count) + (count == 1 ? " message" : " messages");
}

template <class Item>
void add_group(std::vector<std::string>& groups, const std::vector<Item>& items, const auto& predicate) {
  std::vector<std::string> clauses;
  clauses.reserve(items.size());
  for (const Item& item : items) clauses.push_back("rank " + std::to_string(item.rank) + predicate(item));
  if (!clauses.empty()) groups.push_back(join(clauses, "; "));
}

}  // namespace

std::string to_text(const StallReport& report) {
  std::vector<std::string> groups;
  if (!report.busy.empty()) groups.push_back("busy: " + ranges(report.busy));
  add_group(groups, report.held, [](const auto& held) { return " is held by " + join(held.labels, ", "); });
  add_group(groups, report.short_of_messages,
            [](const auto& by) { return " is short of " + messages(by.messages); });
  add_group(groups, report.uncounted,
            [](const auto& by) { return " received " + messages(by.messages) + " not counted as sent"; });
  if (groups.empty()) groups.emplace_back("every rank is idle, and the verdict is on its way");
  return "phase " + std::to_string(report.phase) + " has not ended: " + join(groups, "; ");
}

}  // namespace tacet
