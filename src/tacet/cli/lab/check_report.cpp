#include "tacet/cli/lab/check_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tacet/check/scenario.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/cli/lab/check.hpp"
#include "tacet/cli/lab/trace_option.hpp"

namespace tacet::cli {
namespace {

using check::Verdict;

const Setting* setting_named(const check::Family& family, const std::string& name) {
  const auto found = std::ranges::find(family.settings, name, &Setting::name);
  return found == family.settings.end() ? nullptr : &*found;
}

}  // namespace

report::Row CheckJob::row(const check::Result& result, report::Format format) const {
  report::Row row;
  for (auto [name, value] : as_given.values) {
    const Setting* setting = setting_named(*family, name);
    const Setting::Kind kind = setting != nullptr ? setting->kind : Setting::Kind::text;
    report::Value cell = value;
    if (kind == Setting::Kind::count) cell = std::stoull(value);
    if (kind == Setting::Kind::flag) cell = true;
    std::ranges::replace(name, '-', '_');
    row.emplace_back(name, cell);
  }
  add_finding(row, result.finding, result.counterexample, format);
  row.emplace_back("states", result.tally.states);
  row.emplace_back("transitions", result.tally.transitions);
  row.emplace_back("depth", result.tally.depth);
  row.emplace_back("seconds", result.tally.seconds);
  if (format == report::Format::table) return row;
  row.emplace_back("memory_bytes", result.tally.memory_bytes);
  row.emplace_back("happened", report::array_of(result.seen));
  row.emplace_back("never_happened", report::array_of(result.unseen));
  return row;
}

std::string CheckJob::options() const {
  std::string text;
  for (const auto& [name, value] : as_given.values) {
    const Setting* setting = setting_named(*family, name);
    text += fmt::format(" --{}", name);
    if (setting == nullptr || setting->kind != Setting::Kind::flag) text += ' ' + shell_quote(value);
  }
  return text;
}

void CheckReport::add(const CheckJob& job, const check::Verification& verification) {
  const auto& [setup, model, result] = verification;
  const ExitStatus status = exit_status(result.finding.verdict);
  const check::Run& run = status == success ? result.sample : result.counterexample;
  const std::string scenario = write_scenario(setup, run, result.finding);
  table_.push_back(job.row(result, output_.format));
  if (output_.format != report::Format::table)
    table_.back().emplace_back("reduced", setup.values != job.setup.values);
  if (output_.format == report::Format::json && status == fault_found) {
    table_.back().emplace_back("scenario", scenario);
  }
  describe(job, result);
  if (status == fault_found) words_ += '\n' + scenario;
  // The files get the first fault, or else a run of the last search that finished.
  if (status_ == fault_found) return;
  if (status != success) status_ = status;
  if (status == gave_up) return;
  scenario_ = scenario;
  if (output_.traces.empty()) return;
  trace_ = trace_of(setup, *model, run, result.finding);
  trace_.command = fmt::format("{} {}{}", program_name(), output_.command, job.options());
}

ExitStatus CheckReport::finish() const {
  print(table_, output_.format);
  if (output_.format == report::Format::table) print(words_);
  if (scenario_.empty()) {
    if (!output_.save.empty() || !output_.traces.empty()) tell("no search finished, so no run was written");
    return status_;
  }
  if (!output_.save.empty()) write_file(output_.save, scenario_);
  write_traces(output_.traces, trace_);
  return status_;
}

void CheckReport::describe(const CheckJob& job, const check::Result& result) {
  words_ += several_ ? fmt::format("\n{}{}\n", job.as_given.problem, job.options()) : "\n";
  if (result.finding.verdict != Verdict::ok) {
    words_ += fmt::format("{}: {}\n", name_of(result.finding.verdict), result.finding.why);
    if (result.finding.verdict == Verdict::incomplete)
      words_ += result.out_of_budget ? "Raise --memory or --time, or lower the bounds.\n" : "";
    return;
  }
  if (!result.seen.empty()) words_ += fmt::format("happened: {}\n", fmt::join(result.seen, ", "));
  if (!result.unseen.empty()) words_ += fmt::format("never happened: {}\n", fmt::join(result.unseen, ", "));
}

}  // namespace tacet::cli
