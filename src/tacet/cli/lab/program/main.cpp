#include "tacet/cli/lab/check.hpp"
#include "tacet/cli/lab/commands.hpp"
#include "tacet/cli/lab/detail/simulated.hpp"
#include "tacet/problem/catalogue.hpp"

int main(int argc, char** argv) {
  using namespace tacet::cli;
  Command program{.name = "tacet"};
  program.subcommands.push_back(sim_command(tacet::problem::problems().stated));
  program.subcommands.push_back(check_command(tacet::check::families()));
  program.subcommands.push_back(replay_command(tacet::check::families()));
  program.subcommands.push_back(study_command());
  program.subcommands.push_back(graph_command());
  program.subcommands.push_back(quorums_command());
  return run(program, argc, argv);
}
