#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "tacet/base/error.hpp"
#include "tacet/check/links.hpp"
#include "tacet/check/to_trace.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/cli/graph/options.hpp"
#include "tacet/cli/lab/check.hpp"

namespace tacet::cli {
namespace {

std::string links_of(const std::string& source) {
  // One word with neither a link nor a comma is more likely a file that is missing, or a generator mistyped.
  const bool listed = source == "0" || source.find_first_of(",-") != std::string::npos;
  if (listed && check::looks_like_links(source) && access(source.c_str(), F_OK) != 0) {
    return to_text(check::parse_links(source));
  }
  const graph::Loaded loaded =
      graph::load_network(source, {.weights = graph::Weights::ignored, .progress = progress_bar()});
  tell_notes(loaded);
  const graph::Graph& graph = loaded.graph;
  check::Links links = check::links_of(graph);
  std::vector<std::string> names(graph.node_count());
  for (graph::Node node = 0; node < graph.node_count(); ++node) names[node] = graph.name(node);
  if (names.size() > 1 && std::ranges::all_of(names, check::is_plain_name)) {
    links.names = std::move(names);
  } else if (names.size() > 1) {
    tell("a scenario cannot hold these nodes' names, so they are numbered from 0, in order");
  }
  return to_text(links);
}

}  // namespace

Settings with_links(Settings setup, const check::Family& family) {
  for (const Setting& setting : family.settings) {
    if (setting.kind != Setting::Kind::graph) continue;
    const std::string* given = setup.find(setting.name);
    if (given == nullptr && setting.fallback.empty()) continue;
    setup.set(setting.name, links_of(given != nullptr ? *given : setting.fallback));
  }
  return setup;
}

ExitStatus exit_status(check::Verdict verdict) {
  if (verdict == check::Verdict::ok) return success;
  return verdict == check::Verdict::incomplete ? gave_up : fault_found;
}

void add_finding(report::Row& row, const check::Finding& finding, const check::Run& run,
                 report::Format format) {
  row.emplace_back("verdict", name_of(finding.verdict));
  if (format == report::Format::table) return;
  row.emplace_back("why", finding.why);
  std::vector<std::string> commands;
  for (std::size_t i = 0; i < run.steps.size(); ++i) {
    if (run.loop == i) commands.emplace_back("repeat");
    commands.emplace_back(run.steps[i].command);
  }
  if (format == report::Format::csv) {
    row.emplace_back("trace", fmt::format("{}", fmt::join(commands, "; ")));
  } else {
    row.emplace_back("trace", report::array_of(commands));
  }
}

model::Trace trace_of(const Settings& setup, const check::Model& model, const check::Run& run,
                      const check::Finding& finding) {
  model::Trace trace = to_trace(model, run, finding);
  trace.title = fmt::format("{} on {} nodes", setup.text("algorithm"), trace.names.size());
  return trace;
}

}  // namespace tacet::cli
