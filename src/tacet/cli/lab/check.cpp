#include "tacet/cli/lab/check.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/check/scenario.hpp"
#include "tacet/check/verify.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/cli/lab/trace_option.hpp"

namespace tacet::cli {
namespace {

using check::Setting;
using check::Setup;
using check::Verdict;

constexpr unsigned megabyte_bits = 20;

std::uint32_t default_megabytes() {
  constexpr long most = 4096;
  return std::min(most, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> (megabyte_bits + 1));
}

struct Arguments {
  std::vector<check::Family> families;
  Setup given;
  std::uint32_t megabytes = default_megabytes();
  double seconds = 600;
  std::uint32_t threads = 0;
  bool full = false;
  std::string save;
  std::vector<std::string> traces;
  report::Format format{};
};

// The values that a setting takes in turn. None if the rows need not state it.
std::vector<std::string> values_of(const Setting& setting, const Setup& given) {
  const std::string* value = given.find(setting.name);
  if (given.find(setting.lifted_by) != nullptr) return {};
  if (value == nullptr)
    return setting.shown && !setting.fallback.empty() ? std::vector{setting.fallback}
                                                      : std::vector<std::string>();
  if (setting.kind != Setting::Kind::count) return {*value};
  Counts counts;
  parse_value(*value, counts);
  std::vector<std::string> values;
  values.reserve(counts.values.size());
  for (const std::uint32_t count : counts.values) values.push_back(std::to_string(count));
  return values;
}

std::vector<Setup> setups_for(const std::string& algorithm, const Arguments& arguments) {
  std::vector<Setup> setups{{arguments.given.family, {{"algorithm", algorithm}}}};
  const check::Family& family = family_of(setups[0], arguments.families);
  for (const auto& [name, value] : arguments.given.values) {
    if (name != "algorithm" && std::ranges::count(family.settings, name, &Setting::name) == 0) {
      throw UsageError(fmt::format("--{} does not apply to {}", name, algorithm));
    }
  }
  for (const Setting& setting : family.settings) {
    const std::vector<std::string> values = values_of(setting, arguments.given);
    if (values.empty()) continue;
    constexpr std::size_t most_searches = 1000;
    if (setups.size() * values.size() > most_searches) {
      throw UsageError(fmt::format("those lists make more than {} searches", most_searches));
    }
    for (Setup& setup : std::exchange(setups, {})) {
      for (const std::string& value : values) {
        setup.set(setting.name, value);
        setups.push_back(setup);
      }
    }
  }
  return setups;
}

const Setting* setting_named(const check::Family& family, const std::string& name) {
  const auto found = std::ranges::find(family.settings, name, &Setting::name);
  return found == family.settings.end() ? nullptr : &*found;
}

// One search, and all that is printed about it.
struct Job {
  const check::Family* family;
  Setup as_given;
  Setup setup;

  report::Row row(const check::Result& result, report::Format format) const {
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

  std::string options() const {
    std::string text;
    for (const auto& [name, value] : as_given.values) {
      const Setting* setting = setting_named(*family, name);
      text += fmt::format(" --{}", name);
      if (setting == nullptr || setting->kind != Setting::Kind::flag) text += ' ' + shell_quote(value);
    }
    return as_given.family + text;
  }
};

check::Budget budget_of(const Arguments& arguments) {
  constexpr std::uint32_t most_threads = 1024;
  if (arguments.threads > most_threads)
    throw UsageError(fmt::format("--threads may be at most {}", most_threads));
  if (arguments.seconds < 0) throw UsageError("--time cannot be negative");
  check::Budget budget{.memory_bytes = std::size_t{arguments.megabytes} << megabyte_bits,
                       .seconds = arguments.seconds,
                       .threads = arguments.threads};
  if (const Progress bar = progress_bar()) {
    budget.progress = [bar](const check::Tally& tally) {
      bar(fmt::format("depth {}, {:.0f} s, {} MB, states", tally.depth, tally.seconds,
                      tally.memory_bytes >> megabyte_bits),
          tally.states, 0);
    };
  }
  return budget;
}

class Report {
 public:
  Report(const Arguments& arguments, bool several) : arguments_(arguments), several_(several) {}

  void add(const Job& job, const check::Verification& verification) {
    const auto& [setup, model, result] = verification;
    const ExitStatus status = exit_status(result.finding.verdict);
    const check::Run& run = status == success ? result.sample : result.counterexample;
    const std::string scenario = write_scenario(setup, *model, run, result.finding);
    table_.push_back(job.row(result, arguments_.format));
    if (arguments_.format != report::Format::table)
      table_.back().emplace_back("reduced", setup.values != job.setup.values);
    if (arguments_.format == report::Format::json && status == fault_found) {
      table_.back().emplace_back("scenario", scenario);
    }
    describe(job, result);
    if (status == fault_found) words_ += '\n' + scenario;
    // The files get the first fault, or else a run of the last search that finished.
    if (status_ == fault_found) return;
    if (status != success) status_ = status;
    if (status == gave_up) return;
    scenario_ = scenario;
    if (arguments_.traces.empty()) return;
    trace_ = trace_of(setup, *model, run, result.finding);
    trace_.command = fmt::format("{} check {}", program_name(), job.options());
  }

  ExitStatus finish() const {
    print(table_, arguments_.format);
    if (arguments_.format == report::Format::table) print(words_);
    if (scenario_.empty()) {
      if (!arguments_.save.empty() || !arguments_.traces.empty())
        tell("no search finished, so no run was written");
      return status_;
    }
    if (!arguments_.save.empty()) write_file(arguments_.save, scenario_);
    write_traces(arguments_.traces, trace_);
    return status_;
  }

 private:
  void describe(const Job& job, const check::Result& result) {
    words_ += several_ ? fmt::format("\n{}\n", job.options()) : "\n";
    if (result.finding.verdict != Verdict::ok) {
      words_ += fmt::format("{}: {}\n", name_of(result.finding.verdict), result.finding.why);
      if (result.finding.verdict == Verdict::incomplete)
        words_ += "Raise --memory or --time, or lower the bounds.\n";
      return;
    }
    if (!result.seen.empty()) words_ += fmt::format("happened: {}\n", fmt::join(result.seen, ", "));
    if (!result.unseen.empty()) words_ += fmt::format("never happened: {}\n", fmt::join(result.unseen, ", "));
  }

  const Arguments& arguments_;
  bool several_;
  report::Table table_;
  std::string words_;
  std::string scenario_;
  model::Trace trace_;
  ExitStatus status_ = success;
};

int run_checks(const Arguments& arguments) {
  const check::Budget budget = budget_of(arguments);
  std::vector<std::string> algorithms;
  parse_value(arguments.given.text("algorithm"), algorithms);
  std::vector<Job> jobs;
  for (const std::string& algorithm : algorithms) {
    for (const Setup& setup : setups_for(algorithm, arguments)) {
      const check::Family& family = family_of(setup, arguments.families);
      jobs.push_back({&family, setup, with_links(setup, family)});
      make_model(jobs.back().setup, arguments.families);  // Refuses bad settings before any long search.
    }
  }
  Report report(arguments, jobs.size() > 1);
  for (const Job& job : jobs) {
    report.add(job, verify(job.setup, arguments.families, budget,
                           arguments.full ? check::Reduction::none : check::Reduction::allowed));
  }
  return report.finish();
}

void add_setting(Command& command, const Setting& setting, Setup& given) {
  const std::string option = "--" + setting.name;
  if (std::ranges::count(command.options, option, &Option::names) > 0) return;
  if (setting.kind == Setting::Kind::flag) {
    command.add_option(option, "", setting.help,
                       [&given, name = setting.name](const std::string&) { given.set(name, "yes"); });
    return;
  }
  const char* value_name = setting.kind == Setting::Kind::count   ? "COUNTS"
                           : setting.kind == Setting::Kind::graph ? "GRAPH"
                                                                  : "NAME";
  const std::string help =
      setting.help + (setting.fallback.empty() ? "" : fmt::format(" (default {})", setting.fallback));
  command.add_option(option, value_name, help,
                     [&given, name = setting.name](const std::string& text) { given.set(name, text); });
}

Command family_command(std::vector<check::Family> families) {
  Command command{.name = families[0].name, .summary = families[0].summary, .footer = "Algorithms:\n"};
  auto& arguments = command.keep<Arguments>();
  arguments.given.family = command.name;
  arguments.given.set("algorithm", families[0].algorithms.at(0).name);
  add_setting(
      command,
      {"algorithm", Setting::Kind::text, arguments.given.text("algorithm"), "One or more of those below"},
      arguments.given);
  std::string examples;
  for (const check::Family& family : families) {
    for (const Setting& setting : family.settings) add_setting(command, setting, arguments.given);
    for (const auto& [name, summary] : family.algorithms)
      command.footer += fmt::format("  {:<28}{}\n", name, summary);
    examples += family.examples;
  }
  if (!examples.empty()) command.footer += "\nExamples:\n" + examples;
  command.option("--memory", "MB", arguments.megabytes,
                 "Give up beyond this (default 4096, or half of the machine's)");
  command.option("--time", "SECONDS", arguments.seconds,
                 "Give up on a search after this long; 0 is never (default 600)");
  command.option("--threads", "COUNT", arguments.threads,
                 "How many threads search (default: one for each core)");
  command.flag("--no-reduction", arguments.full, "Keep even the states that differ only in ignored messages");
  command.option("--save", "FILE", arguments.save,
                 "Write the counterexample, or else a sample run, as a scenario");
  trace_option(command, arguments.traces);
  command.format_option(arguments.format);
  arguments.families = std::move(families);
  command.run = [&arguments] { return run_checks(arguments); };
  return command;
}

}  // namespace

Command check_command(const std::vector<check::Family>& families) {
  Command command{.name = "check", .summary = "Search every schedule of an algorithm for faults"};
  for (const check::Family& first : families) {
    if (std::ranges::count(command.subcommands, first.name, &Command::name) > 0) continue;
    std::vector<check::Family> namesakes = families;
    std::erase_if(namesakes, [&](const check::Family& family) { return family.name != first.name; });
    command.subcommands.push_back(family_command(std::move(namesakes)));
  }
  return command;
}

}  // namespace tacet::cli
