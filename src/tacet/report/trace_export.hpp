#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tacet/model/trace.hpp"
#include "tacet/report/html.hpp"

namespace tacet::report {

enum class TraceFormat : std::uint8_t { player, json_lines, shiviz, dot };

// The format that a file's ending asks for: .html, .jsonl, .log (ShiViz) or .dot.
std::optional<TraceFormat> trace_format(std::string_view path);

struct TraceFile {
  std::string content;
  // Says what was left out of a long run. Empty if nothing was.
  std::string shortened{};
};

TraceFile render(const model::Trace& trace, TraceFormat format);

// Markup that draws the whole of a short run as a space-time diagram. The page needs add_diagram_assets().
std::string diagram_figure(const model::Trace& trace);
void add_diagram_assets(Page& page);

}  // namespace tacet::report
