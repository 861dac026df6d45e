#pragma once

// What `sim mutex` and `sim termination` share.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tacet/cli/command.hpp"
#include "tacet/sim/trials.hpp"

namespace tacet::cli {

// `sim` itself, with no subcommand yet.
Command sim_command();

// Adds --trials, --seed and --threads, and gives `trials` their defaults and a progress bar.
void trial_options(Command& command, sim::Trials& trials);

// An option whose value is one of `names`. `set` gets its index.
void choice_option(Command& command, const char* option, const char* what, std::vector<std::string> names,
                   const char* help, std::function<void(std::size_t)> set);

// The one trial of a row that is traced or replayed: its first failure, or else its first.
struct ShownTrial {
  std::uint64_t seed = 0;
  std::string command;
};

struct SimReport {
  report::Table table;
  std::vector<std::string> faults;

  // Keeps a row's failure, if it had one. `arguments` follow `tacet sim` in the command that gives the row.
  ShownTrial note(const std::string& arguments, const sim::Trials& trials,
                  const std::optional<sim::Failure>& failure);
  // Prints the rows and then the failures.
  ExitStatus finish(report::Format format) const;
};

}  // namespace tacet::cli
