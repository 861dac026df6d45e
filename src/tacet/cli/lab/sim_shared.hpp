#pragma once

// What the subcommands of `sim` share.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tacet/cli/command.hpp"
#include "tacet/machine/detail/any_problem.hpp"
#include "tacet/model/trace.hpp"
#include "tacet/problem/exclusion/algorithm.hpp"
#include "tacet/sim/detail/core.hpp"
#include "tacet/sim/detail/trials.hpp"

namespace tacet::cli {

// `sim` itself, with no subcommand yet.
Command sim_command();
// Its subcommands. The first algorithm is the default.
Command sim_mutex_command(std::vector<sim::MutexAlgorithm> algorithms);
Command sim_termination_command(std::vector<sim::Protocol> algorithms);
// `sim NAME`, or `sim` itself for a problem that is alone.
Command sim_stated_command(const AnyProblem& problem, bool alone);

// Adds --trials, --seed and --threads, and gives `trials` their defaults and a progress bar.
void trial_options(Command& command, sim::Trials& trials, std::uint64_t usual_count = 10);
void links_option(Command& command, std::optional<bool>& fifo);

// An option whose value is one of `names`. `set` gets its index.
void choice_option(Command& command, const char* option, const char* what, std::vector<std::string> names,
                   const char* help, std::function<void(std::size_t)> set);

struct SimReport {
  report::Table table;
  std::vector<std::string> faults;

  // Keeps a row's failure, if it had one, and writes its first failed trial, or else its first, to `traces`.
  // `arguments` follow `tacet sim` in the command that gives the row, and `record` runs the trial of a seed.
  void note(const std::string& arguments, const sim::Trials& trials,
            const std::optional<sim::Failure>& failure, const std::vector<std::string>& traces,
            const std::function<model::Trace(std::uint64_t)>& record);
  // Prints the rows and then the failures.
  ExitStatus finish(report::Format format) const;
};

}  // namespace tacet::cli
