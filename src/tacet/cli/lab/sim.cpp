#include "tacet/cli/lab/detail/simulated.hpp"
#include "tacet/cli/lab/sim_shared.hpp"
#include "tacet/problem/exclusion/simulate.hpp"
#include "tacet/problem/exclusion/workload.hpp"
#include "tacet/problem/own_first.hpp"
#include "tacet/protocol/termination/contract.hpp"
#include "tacet/sim/termination/simulate.hpp"

namespace tacet::cli {

Command sim_command(const std::vector<AnyProblem>& stated) {
  Command command = sim_command();
  command.subcommands = {sim_mutex_command(sim::mutex_algorithms()),
                         sim_termination_command(sim::termination_algorithms())};
  for (const AnyProblem& problem : stated) command.subcommands.push_back(sim_stated_command(problem, false));
  return command;
}

Command sim_command(const Simulated& own, const std::vector<AnyProblem>& stated) {
  if (stated.size() == 1 && own.protocols.empty()) return sim_stated_command(stated[0], true);
  std::vector<sim::MutexAlgorithm> locks;
  std::vector<sim::Protocol> detectors;
  for (const sim::Protocol& protocol : own.protocols) {
    if (protocol.type->problem == exclusion::Contract::name) locks.push_back(sim::lock_algorithm(protocol));
    if (protocol.type->problem == termination::Contract::name) detectors.push_back(protocol);
  }
  Command command = sim_command();
  if (!locks.empty())
    command.subcommands.push_back(sim_mutex_command(problem::followed_by(locks, sim::mutex_algorithms())));
  if (!detectors.empty())
    command.subcommands.push_back(
        sim_termination_command(problem::followed_by(detectors, sim::termination_algorithms())));
  for (const AnyProblem& problem : stated) command.subcommands.push_back(sim_stated_command(problem, false));
  return command;
}

}  // namespace tacet::cli
