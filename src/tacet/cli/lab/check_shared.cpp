#include <fmt/core.h>

#include "tacet/check/links.hpp"
#include "tacet/check/to_trace.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/cli/lab/check.hpp"

namespace tacet::cli {
namespace {

std::string links_of(const std::string& graph) { return to_text(check::parse_links(graph)); }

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
  report::Array commands;
  for (std::size_t i = 0; i < run.steps.size(); ++i) {
    if (run.loop == i) commands.emplace_back("repeat");
    commands.emplace_back(run.steps[i].command);
  }
  row.emplace_back("trace", std::move(commands));
}

model::Trace trace_of(const check::Setup& setup, const check::Model& model, const check::Run& run,
                      const check::Finding& finding) {
  model::Trace trace = to_trace(model, run, finding);
  trace.title = fmt::format("{} on {} nodes", setup.text("algorithm"), trace.names.size());
  return trace;
}

}  // namespace tacet::cli
