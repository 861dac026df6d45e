#include "tacet/cli/lab/sim_shared.hpp"

#include <fmt/core.h>

#include "tacet/base/detail/names.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/cli/lab/trace_option.hpp"
#include "tacet/sim/recorder.hpp"

namespace tacet::cli {

Command sim_command() {
  return {.name = "sim", .summary = "Simulate an algorithm on seeded random schedules"};
}

void trial_options(Command& command, sim::Trials& trials, std::uint64_t usual_count) {
  trials = {.count = usual_count, .progress = progress_bar()};
  command.option("--trials", "T", trials.count, fmt::format("Independent runs (default {})", usual_count));
  command.option("--seed", "S", trials.seed, "Trial i has the seed S + i (default 1)");
  command.option("--threads", "N", trials.threads, "Threads to run the trials on (default: every core)");
}

void choice_option(Command& command, const char* option, const char* what, std::vector<std::string> names,
                   const char* help, std::function<void(std::size_t)> set) {
  auto choose = [what, names = std::move(names), set = std::move(set)](const std::string& text) {
    set(index_of_name(what, text, names));
  };
  command.add_option(option, "NAME", help, std::move(choose));
}

void links_option(Command& command, std::optional<bool>& fifo) {
  choice_option(command, "--links", "kind of links", {"unordered", "fifo"},
                "fifo or unordered (default: unordered if the algorithm allows)",
                [&fifo](std::size_t index) { fifo = index == 1; });
}

void SimReport::note(const std::string& arguments, const sim::Trials& trials,
                     const std::optional<sim::Failure>& failure, const std::vector<std::string>& traces,
                     const std::function<model::Trace(std::uint64_t)>& record) {
  constexpr std::size_t steps_shown = 20;
  const std::uint64_t seed = failure ? failure->seed : trials.seed;
  const bool with_schedule = failure && failure->with_schedule;
  model::Trace trace = with_schedule || !traces.empty() ? record(seed) : model::Trace();
  trace.command = fmt::format("{} sim {} --trials 1 --seed {}", program_name(), arguments, seed);
  if (!traces.empty()) write_traces(traces, trace);
  if (!failure) return;
  std::string schedule;
  if (with_schedule && !trace.fault) {
    schedule = "The same trial did not fail again, so a handler does not repeat itself.\n";
  } else if (with_schedule && !trace.steps.empty()) {
    schedule = "The schedule so far:\n" + sim::last_steps(trace, steps_shown);
  }
  faults.push_back(fmt::format("{}. {}Replay it, and add --trace FILE.html to watch:\n  {}", failure->cause,
                               schedule, trace.command));
}

ExitStatus SimReport::finish(report::Format format) const {
  print(table, format);
  for (const std::string& fault : faults) tell(fault);
  return faults.empty() ? success : fault_found;
}

}  // namespace tacet::cli
