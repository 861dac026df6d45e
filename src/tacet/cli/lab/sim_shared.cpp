#include "tacet/cli/lab/sim_shared.hpp"

#include <fmt/core.h>

#include "tacet/base/detail/names.hpp"
#include "tacet/cli/console.hpp"

namespace tacet::cli {

Command sim_command() {
  return {.name = "sim", .summary = "Simulate an algorithm on seeded random schedules"};
}

void trial_options(Command& command, sim::Trials& trials) {
  trials = {.count = 10, .progress = progress_bar()};
  command.option("--trials", "T", trials.count, "Independent runs (default 10)");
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

ShownTrial SimReport::note(const std::string& arguments, const sim::Trials& trials,
                           const std::optional<sim::Failure>& failure) {
  const std::uint64_t seed = failure ? failure->seed : trials.seed;
  std::string command = fmt::format("{} sim {} --trials 1 --seed {}", program_name(), arguments, seed);
  if (failure) {
    faults.push_back(
        fmt::format("{}. Replay it, and add --trace FILE.html to watch:\n  {}", failure->cause, command));
  }
  return {seed, std::move(command)};
}

ExitStatus SimReport::finish(report::Format format) const {
  print(table, format);
  for (const std::string& fault : faults) tell(fault);
  return faults.empty() ? success : fault_found;
}

}  // namespace tacet::cli
