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
  if (graph.node_count() > check::Links::most_nodes) {
    throw UsageError(fmt::format(
        "{} has {} nodes. The checker takes at most {}, and seldom finishes more than 5; try 'sim'", source,
        graph.node_count(), check::Links::most_nodes));
  }
  check::Links links;
  for (graph::Node node = 0; node < graph.node_count(); ++node) {
    links.names.push_back(graph.name(node));
    for (const graph::Node peer : graph.neighbours(node)) {
      if (node < peer) links.pairs.emplace_back(node, peer);
    }
  }
  if (links.names.size() == 1 || !std::ranges::all_of(links.names, check::is_plain_name)) {
    if (links.names.size() > 1)
      tell("a scenario cannot hold these nodes' names, so they are numbered from 0, in order");
    links.names = check::numbered_names(links.names.size());
  }
  return to_text(links);
}

}  // namespace

check::Setup with_links(check::Setup setup, const check::Family& family) {
  for (const check::Setting& setting : family.settings) {
    if (setting.kind != check::Setting::Kind::graph) continue;
    const std::string* given = setup.find(setting.name);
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

model::Trace trace_of(const check::Setup& setup, const check::Model& model, const check::Run& run,
                      const check::Finding& finding) {
  model::Trace trace = to_trace(model, run, finding);
  trace.title = fmt::format("{} on {} nodes", setup.text("algorithm"), trace.names.size());
  return trace;
}

}  // namespace tacet::cli
