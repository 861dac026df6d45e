#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "tacet/base/error.hpp"
#include "tacet/check/replay.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/cli/lab/check.hpp"
#include "tacet/cli/lab/trace_option.hpp"

namespace tacet::cli {
namespace {

struct Arguments {
  std::vector<check::Family> families;
  std::string path;
  std::string algorithm;
  bool test = false;
  std::string save;
  std::vector<std::string> traces;
  report::Format format{};
};

std::string read_text(const std::string& path) {
  constexpr std::size_t most_bytes = std::size_t{4} << 20U;
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(
      std::fopen(path == "-" ? "/dev/stdin" : path.c_str(), "rb"));
  std::string text(most_bytes + 1, '\0');
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0)
    throw UsageError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  if (text.size() > most_bytes) throw BadInput(fmt::format("{}: a scenario may be at most 4 MB", path));
  return text;
}

std::unique_ptr<check::Model> model_for(Settings& setup, const Arguments& arguments) {
  try {
    const check::Family& family = family_of(setup, arguments.families);
    for (const Setting& setting : family.settings) {
      if (!setting.unstated.empty() && setup.find(setting.name) == nullptr)
        setup.set(setting.name, setting.unstated);
    }
    setup = with_links(setup, family);
    return make_model(setup, arguments.families);
  } catch (const UsageError& error) {
    throw BadInput(fmt::format("{}: {}", arguments.path, error.what()));
  }
}

int run_replay(const Arguments& arguments) {
  check::Scenario scenario = check::read_scenario(read_text(arguments.path), arguments.path);
  if (!arguments.algorithm.empty()) {
    scenario.setup.set("algorithm", arguments.algorithm);
    scenario.verdict.reset();
    for (check::Scenario::Line& line : scenario.lines) line.effects.clear();
  }
  const auto model = model_for(scenario.setup, arguments);
  const check::Replay replay = check::replay(scenario, *model);
  const std::string text = write_scenario(scenario.setup, replay.run, replay.finding);

  if (arguments.format == report::Format::table) {
    print(text);
  } else {
    report::Row row{{"algorithm", scenario.setup.text("algorithm")}, {"steps", replay.run.steps.size()}};
    add_finding(row, replay.finding, replay.run, arguments.format);
    row.emplace_back("differences", report::array_of(replay.differences));
    print({row}, arguments.format);
  }
  for (const std::string& difference : replay.differences)
    tell(fmt::format("{}: {}", arguments.path, difference));
  if (!arguments.traces.empty()) {
    model::Trace trace = trace_of(scenario.setup, *model, replay.run, replay.finding);
    trace.command = fmt::format("{} replay {}", program_name(), shell_quote(arguments.path));
    write_traces(arguments.traces, trace);
  }
  if (!replay.finished) return arguments.test ? fault_found : bad_usage;
  if (!arguments.save.empty()) write_file(arguments.save, text);
  if (!replay.differences.empty()) return fault_found;
  return arguments.test && scenario.verdict ? success : exit_status(replay.finding.verdict);
}

}  // namespace

Command replay_command(std::vector<check::Family> families) {
  Command command{
      .name = "replay",
      .summary = "Run a scenario on the real state machines, and print what each step does",
      .footer =
          "It exits 1 if the run ends in a fault or is not as written, and 2 if a step is not possible.\n"
          "\nExamples:\n"
          "  tacet replay stuck.scenario --trace stuck.html\n"
          "  tacet replay stuck.scenario --algorithm maekawa\n"
          "  tacet replay --test stuck.scenario"};
  auto& arguments = command.keep<Arguments>();
  arguments.families = std::move(families);
  command.option("SCENARIO", "FILE", arguments.path, "What 'check' printed or saved, or - for standard input")
      .required = true;
  command.flag("--test", arguments.test,
               "Exit 0 if every effect and the verdict are as written, and 1 if not");
  command.option("--algorithm", "NAME", arguments.algorithm, "Give the same commands to another algorithm");
  command.option("--save", "FILE", arguments.save,
                 "Write the scenario with the effects and verdict of this run");
  trace_option(command, arguments.traces);
  command.format_option(arguments.format);
  command.run = [&arguments] { return run_replay(arguments); };
  return command;
}

}  // namespace tacet::cli
