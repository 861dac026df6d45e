#include "tacet/check/catalogue.hpp"
#include "tacet/cli/lab/check.hpp"
#include "tacet/cli/lab/commands.hpp"
#include "tacet/cli/lab/sim_mutex.hpp"
#include "tacet/cli/lab/sim_shared.hpp"
#include "tacet/cli/lab/sim_termination.hpp"
#include "tacet/sim/mutex/simulate.hpp"
#include "tacet/sim/termination/simulate.hpp"

int main(int argc, char** argv) {
  using namespace tacet::cli;
  Command program{.name = "tacet"};
  Command sim = sim_command();
  sim.subcommands.push_back(sim_mutex_command(tacet::sim::mutex_algorithms()));
  sim.subcommands.push_back(sim_termination_command(tacet::sim::termination_algorithms()));
  program.subcommands.push_back(sim);
  program.subcommands.push_back(check_command(tacet::check::families()));
  program.subcommands.push_back(replay_command(tacet::check::families()));
  program.subcommands.push_back(study_command());
  program.subcommands.push_back(graph_command());
  program.subcommands.push_back(quorums_command());
  return run(program, argc, argv);
}
