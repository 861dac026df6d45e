#include "tacet/report/trace_export.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "tacet/report/trace_formats.hpp"

namespace tacet::report {

std::optional<TraceFormat> trace_format(std::string_view path) {
  std::string ending(path.substr(std::min(path.size(), path.rfind('.'))));
  for (char& letter : ending) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (ending == ".html" || ending == ".htm") return TraceFormat::player;
  if (ending == ".jsonl" || ending == ".ndjson") return TraceFormat::json_lines;
  if (ending == ".log" || ending == ".shiviz") return TraceFormat::shiviz;
  if (ending == ".dot" || ending == ".gv") return TraceFormat::dot;
  return std::nullopt;
}

std::string shortened_note(const model::Trace& trace, std::size_t written) {
  const std::uint64_t all = trace.steps.size() + trace.steps_left_out;
  return written == all ? "" : fmt::format("Shortened to the first {} of {} steps.", written, all);
}

TraceFile render(const model::Trace& trace, TraceFormat format) {
  switch (format) {
    case TraceFormat::json_lines:
      return json_lines(trace);
    case TraceFormat::shiviz:
      return shiviz_log(trace);
    case TraceFormat::dot:
      return spanning_tree_dot(trace);
    case TraceFormat::player:
      break;
  }
  return player_page(trace);
}

}  // namespace tacet::report
