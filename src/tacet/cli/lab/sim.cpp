#include <algorithm>

#include "tacet/cli/lab/detail/simulated.hpp"
#include "tacet/cli/lab/sim_shared.hpp"
#include "tacet/problem/exclusion/simulate.hpp"
#include "tacet/problem/exclusion/workload.hpp"
#include "tacet/protocol/termination/contract.hpp"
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
  if (stated.size() == 1 && own.protocols.empty()) return sim_stated_command(stated[0], true);
  std::vector<sim::MutexAlgorithm> locks;
  std::vector<sim::Protocol> detectors;
  for (const sim::Protocol& protocol : own.protocols) {
    if (protocol.type->problem == exclusion::Contract::name) locks.push_back(sim::lock_algorithm(protocol));
    if (protocol.type->problem == termination::Contract::name) detectors.push_back(protocol);
  }
  Command command = sim_command();
  if (!locks.empty())
    command.subcommands.push_back(sim_mutex_command(followed_by(locks, sim::mutex_algorithms())));
  if (!detectors.empty())
    command.subcommands.push_back(
        sim_termination_command(followed_by(detectors, sim::termination_algorithms())));
  for (const AnyProblem& problem : stated) command.subcommands.push_back(sim_stated_command(problem, false));
  return command;
}

}  // namespace tacet::cli
