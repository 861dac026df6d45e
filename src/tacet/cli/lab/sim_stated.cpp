#include <fmt/core.h>

#include "tacet/cli/console.hpp"
#include "tacet/cli/graph/options.hpp"
#include "tacet/cli/lab/commands.hpp"
#include "tacet/cli/lab/sim_rows.hpp"
#include "tacet/cli/lab/sim_shared.hpp"
#include "tacet/cli/lab/trace_option.hpp"

namespace tacet::cli {
namespace {

constexpr std::uint64_t usual_trials = 1000;
constexpr std::size_t most_rows = 1000;

struct Arguments {
  AnyProblem problem;
  // What follows `sim` in a command, before the options.
  std::string subcommand;
  // Those that a row states: --nodes, the faults, and the problem's own.
  std::vector<Setting> settings;
  Settings given;
  std::vector<std::string> algorithms;
  std::string graph;
  graph::LoadOptions reading;
  sim::StatedSetup setup;
  sim::Trials trials;
  std::vector<std::string> traces;
  report::Format format{};
};

// Every combination of the counts that were given as lists.
std::vector<Settings> rows_for(const Arguments& arguments) {
  std::vector<Settings> rows;
  rows.reserve(arguments.algorithms.size());
  for (const std::string& name : arguments.algorithms)
    rows.push_back({arguments.problem.name, {{"algorithm", name}}});
  for (const Setting& setting : arguments.settings) {
    const std::string* given = arguments.given.find(setting.name);
    std::vector<std::string> values{given != nullptr ? *given : setting.fallback};
    if (values[0].empty()) continue;
    if (setting.kind == Setting::Kind::count) {
      Counts counts;
      parse_value(std::exchange(values, {})[0], counts);
      for (const std::uint32_t count : counts.values) values.push_back(std::to_string(count));
    }
    if (rows.size() * values.size() > most_rows)
      throw UsageError(fmt::format("those lists make more than {} rows", most_rows));
    for (Settings& row : std::exchange(rows, {})) {
      for (const std::string& value : values) {
        row.set(setting.name, value);
        rows.push_back(row);
      }
    }
  }
  return rows;
}

// The row's first fields, and the options that repeat it.
std::string describe_row(const Arguments& arguments, const Settings& settings, const sim::StatedSetup& setup,
                         report::Row& row) {
  std::string words = arguments.subcommand + "--algorithm " + settings.text("algorithm");
  row = {{"algorithm", settings.text("algorithm")}, {"nodes", setup.nodes}};
  words += arguments.graph.empty() ? fmt::format(" --nodes {}", setup.nodes)
                                   : " --graph " + graph_arguments(arguments.graph, arguments.reading);
  for (const Setting& setting : arguments.settings) {
    const std::string* value = settings.find(setting.name);
    if (setting.name == "nodes" || value == nullptr) continue;
    if (!setting.shown && arguments.given.find(setting.name) == nullptr) continue;
    if (setting.kind == Setting::Kind::flag) {
      row.emplace_back(setting.name, *value == "yes");
      if (*value == "yes") words += " --" + setting.name;
    } else {
      const bool count = setting.kind == Setting::Kind::count;
      row.emplace_back(setting.name, count ? report::Value(settings.count(setting.name, 0, ~0U)) : *value);
      words += fmt::format(" --{} {}", setting.name, shell_quote(*value));
    }
  }
  if (setup.delay.text() != sim::StatedSetup().delay.text()) words += " --delay " + setup.delay.text();
  if (setup.fifo) words += *setup.fifo ? " --links fifo" : " --links unordered";
  if (setup.inputs) words += fmt::format(" --most-inputs {}", *setup.inputs);
  if (setup.steps) words += fmt::format(" --most-steps {}", *setup.steps);
  return words;
}

void add_row(const Arguments& arguments, const Settings& settings, SimReport& report) {
  const Specification specification = arguments.problem.specify(settings);
  const Info& info = specification.algorithm.info;
  sim::StatedSetup setup = arguments.setup;
  setup.nodes = settings.count("nodes", 1, graph::max_nodes);
  setup.faults = faults_in(settings);
  graph::Loaded loaded;
  if (info.needs.links) {
    const std::string usual = fmt::format("{}:{}", arguments.problem.topology, setup.nodes);
    loaded = graph::load_network(arguments.graph.empty() ? usual : arguments.graph, arguments.reading);
    tell_notes(loaded);
    setup.graph = &loaded.graph;
    setup.nodes = loaded.graph.node_count();
  } else if (!arguments.graph.empty()) {
    throw UsageError(
        fmt::format("{} lets any node send to any other, so it takes --nodes and no --graph", info.name));
  }
  const sim::StatedResult result = sim::simulate_stated(specification, setup, arguments.trials);
  report::Row& row = report.table.emplace_back();
  const std::string words = describe_row(arguments, settings, setup, row);
  add_stated_fields(row, setup, arguments.trials, result);
  report.note(words, arguments.trials, result.first_failure, arguments.traces,
              [&](std::uint64_t seed) { return sim::trace_stated(specification, setup, seed); });
  if (result.first_failure) return;
  if (result.endless > 0) {
    tell(fmt::format("{} of the trials of {} never came to rest, and were stopped (see --most-steps)",
                     result.endless, info.name));
  }
  for (const auto& [name, trials] : result.sometimes) {
    if (trials == 0)
      tell(fmt::format("\"{}\" held in no trial of {}, so the pass may be empty", name, info.name));
  }
}

int simulate(const Arguments& arguments) {
  if (!arguments.graph.empty() && arguments.given.find("nodes") != nullptr)
    throw UsageError("give --nodes or --graph, not both");
  const std::vector<Settings> rows = rows_for(arguments);
  if (rows.size() > 1 && !arguments.traces.empty())
    throw UsageError("--trace records one run: give one algorithm, and one of each count");
  // Refuses bad settings before any long run.
  for (const Settings& settings : rows) arguments.problem.specify(settings);
  SimReport report;
  for (const Settings& settings : rows) add_row(arguments, settings, report);
  return report.finish(arguments.format);
}

void add_setting(Command& command, const Setting& setting, Settings& given) {
  const bool flag = setting.kind == Setting::Kind::flag;
  const char* value_name = setting.kind == Setting::Kind::count ? "COUNTS" : "NAME";
  const std::string usual =
      flag || setting.fallback.empty() ? "" : fmt::format(" (default {})", setting.fallback);
  command.add_option(
      "--" + setting.name, flag ? "" : value_name, setting.help + usual,
      [&given, flag, name = setting.name](const std::string& text) { given.set(name, flag ? "yes" : text); });
}

}  // namespace

Command sim_stated_command(const AnyProblem& problem, bool alone) {
  Command command = alone ? sim_command() : Command{.name = problem.name, .summary = problem.summary};
  auto& arguments = command.keep<Arguments>();
  arguments.problem = problem;
  arguments.subcommand = alone ? "" : problem.name + ' ';
  arguments.algorithms.emplace_back(problem.algorithms.at(0).name);
  arguments.settings = {{"nodes", Setting::Kind::count, std::to_string(problem.nodes),
                         "A count, a list or a range: 3, 3,5 or 2..8"}};
  for (const auto& more : {problem.settings, settings_for(problem.faults)})
    arguments.settings.insert(arguments.settings.end(), more.begin(), more.end());
  command.option("--algorithm", "NAME,...", arguments.algorithms, "From the list below (default: its first)");
  for (const Setting& setting : arguments.settings) add_setting(command, setting, arguments.given);
  if (std::ranges::any_of(problem.algorithms, [](const Info& info) { return info.needs.links; })) {
    command.option("--graph", "GRAPH", arguments.graph,
                   fmt::format("The network, in place of --nodes (default {}:N)", problem.topology));
    reader_options(command, arguments.reading);
  }
  trial_options(command, arguments.trials, usual_trials);
  command.add_option(
      "--delay", "DELAY", "unit, uniform:A:B or exponential:MEAN (default exponential:1)",
      [&arguments](const std::string& text) { arguments.setup.delay = sim::Delay::parse(text); });
  links_option(command, arguments.setup.fifo);
  command.option("--most-inputs", "N", arguments.setup.inputs,
                 "Optional inputs in a trial (default 8 for each node)");
  command.option("--most-steps", "N", arguments.setup.steps,
                 "A longer run counts as endless (default 5000, and 100 for each link)");
  trace_option(command, arguments.traces);
  command.format_option(arguments.format);
  command.footer = "Algorithms:\n";
  for (const Info& info : problem.algorithms) command.footer += algorithm_line(info.name, info.summary);
  command.run = [&arguments] { return simulate(arguments); };
  return command;
}

}  // namespace tacet::cli
