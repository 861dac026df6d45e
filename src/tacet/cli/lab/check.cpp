#include "tacet/cli/lab/check.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/check/verify.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/cli/lab/check_report.hpp"
#include "tacet/cli/lab/commands.hpp"
#include "tacet/cli/lab/trace_option.hpp"

namespace tacet::cli {
namespace {

constexpr unsigned megabyte_bits = 20;

std::uint32_t default_megabytes() {
  constexpr long most = 4096;
  return std::min(most, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> (megabyte_bits + 1));
}

struct Arguments {
  std::vector<check::Family> families;
  Settings given;
  std::uint32_t megabytes = default_megabytes();
  double seconds = 600;
  std::uint32_t threads = 0;
  bool full = false;
  CheckOutput output;
};

// The values that a setting takes in turn. None if the rows need not state it.
std::vector<std::string> values_of(const Setting& setting, const Settings& given) {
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

std::vector<Settings> setups_for(const std::string& algorithm, const Arguments& arguments) {
  std::vector<Settings> setups{{arguments.given.problem, {{"algorithm", algorithm}}}};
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
    for (Settings& setup : std::exchange(setups, {})) {
      for (const std::string& value : values) {
        setup.set(setting.name, value);
        setups.push_back(setup);
      }
    }
  }
  return setups;
}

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

int run_checks(const Arguments& arguments) {
  const check::Budget budget = budget_of(arguments);
  std::vector<std::string> algorithms;
  parse_value(arguments.given.text("algorithm"), algorithms);
  std::vector<CheckJob> jobs;
  for (const std::string& algorithm : algorithms) {
    for (const Settings& setup : setups_for(algorithm, arguments)) {
      const check::Family& family = family_of(setup, arguments.families);
      jobs.push_back({&family, setup, with_links(setup, family)});
      // Refuses bad settings before any long search.
      make_model(jobs.back().setup, arguments.families);
    }
  }
  CheckReport report(arguments.output, jobs.size() > 1);
  for (const CheckJob& job : jobs) {
    report.add(job, verify(job.setup, arguments.families, budget,
                           arguments.full ? check::Reduction::none : check::Reduction::allowed));
  }
  return report.finish();
}

void add_setting(Command& command, const Setting& setting, Settings& given) {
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

Command family_command(std::vector<check::Family> families, bool sole) {
  Command command{.name = families[0].name, .summary = families[0].summary, .footer = "Algorithms:\n"};
  auto& arguments = command.keep<Arguments>();
  arguments.given.problem = command.name;
  arguments.given.set("algorithm", families[0].algorithms.at(0).name);
  add_setting(
      command,
      {"algorithm", Setting::Kind::text, arguments.given.text("algorithm"), "One or more of those below"},
      arguments.given);
  std::string examples;
  for (const check::Family& family : families) {
    for (const Setting& setting : family.settings) add_setting(command, setting, arguments.given);
    for (const auto& [name, summary] : family.algorithms) command.footer += algorithm_line(name, summary);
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
  command.option("--save", "FILE", arguments.output.save,
                 "Write the counterexample, or else a sample run, as a scenario");
  trace_option(command, arguments.output.traces);
  command.format_option(arguments.output.format);
  arguments.output.command = sole ? "check" : "check " + command.name;
  if (sole) std::tie(command.name, command.summary) = std::pair("check", "Search every schedule for faults");
  arguments.families = std::move(families);
  command.run = [&arguments] { return run_checks(arguments); };
  return command;
}

}  // namespace

Command check_command(const std::vector<check::Family>& families, bool sole) {
  if (sole) return family_command(families, sole);
  Command command{.name = "check", .summary = "Search every schedule of an algorithm for faults"};
  for (const check::Family& first : families) {
    if (std::ranges::count(command.subcommands, first.name, &Command::name) > 0) continue;
    std::vector<check::Family> namesakes = families;
    std::erase_if(namesakes, [&](const check::Family& family) { return family.name != first.name; });
    command.subcommands.push_back(family_command(std::move(namesakes), sole));
  }
  return command;
}

}  // namespace tacet::cli
