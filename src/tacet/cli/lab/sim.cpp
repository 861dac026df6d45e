#include <algorithm>

#include "tacet/cli/lab/detail/simulated.hpp"
#include "tacet/cli/lab/sim_mutex.hpp"
#include "tacet/cli/lab/sim_shared.hpp"
#include "tacet/cli/lab/sim_termination.hpp"
#include "tacet/sim/mutex/simulate.hpp"
#include "tacet/sim/termination/simulate.hpp"

namespace tacet::cli {
namespace {

// A student's own `maekawa` takes the place of ours.
template <class Algorithm>
std::vector<Algorithm> followed_by(std::vector<Algorithm> own, const std::vector<Algorithm>& shipped) {
  for (const Algorithm& algorithm : shipped) {
    const auto same_name = [&](const Algorithm& other) { return other.info.name == algorithm.info.name; };
    if (std::none_of(own.begin(), own.end(), same_name)) own.push_back(algorithm);
  }
  return own;
}

}  // namespace

Command sim_command(const std::vector<AnyProblem>& stated) {
  Command command = sim_command();
  command.subcommands = {sim_mutex_command(sim::mutex_algorithms()),
                         sim_termination_command(sim::termination_algorithms())};
  for (const AnyProblem& problem : stated) command.subcommands.push_back(sim_stated_command(problem, false));
  return command;
}

Command sim_command(const Simulated& own, const std::vector<AnyProblem>& stated) {
  if (stated.size() == 1 && own.locks.empty() && own.detectors.empty())
    return sim_stated_command(stated[0], true);
  Command command = sim_command();
  for (const AnyProblem& problem : stated) command.subcommands.push_back(sim_stated_command(problem, false));
  if (!own.locks.empty())
    command.subcommands.push_back(sim_mutex_command(followed_by(own.locks, sim::mutex_algorithms())));
  if (!own.detectors.empty()) {
    command.subcommands.push_back(
        sim_termination_command(followed_by(own.detectors, sim::termination_algorithms())));
  }
  return command;
}

}  // namespace tacet::cli
