#include "tacet/cli/lab/trace_option.hpp"

#include <fmt/core.h>

#include "tacet/base/error.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/report/trace_export.hpp"

namespace tacet::cli {
namespace {

// Repeats arrive joined by commas, and a path may have commas of its own: only one after an ending splits.
std::vector<std::string> split_paths(const std::string& joined) {
  std::vector<std::string> paths(1);
  for (const char letter : joined) {
    if (letter == ',' && report::trace_format(paths.back())) {
      paths.emplace_back();
    } else {
      paths.back() += letter;
    }
  }
  if (!report::trace_format(paths.back())) {
    throw UsageError(fmt::format("'{}' must end in .html, .jsonl, .log or .dot", paths.back()));
  }
  return paths;
}

}  // namespace

void trace_option(Command& command, std::vector<std::string>& paths) {
  command.add_option("--trace", "FILE...",
                     "Record the run: .html (a player), .jsonl, .log (ShiViz) or .dot (the spanning tree)",
                     [&paths](const std::string& joined) { paths = split_paths(joined); });
}

void write_traces(const std::vector<std::string>& paths, const model::Trace& trace) {
  for (const std::string& path : paths) {
    const report::TraceFile file = report::render(trace, report::trace_format(path).value());
    write_file(path, file.content);
    if (!file.shortened.empty()) tell(fmt::format("{}: {}", path, file.shortened));
  }
}

}  // namespace tacet::cli
