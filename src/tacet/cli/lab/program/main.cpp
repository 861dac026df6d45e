#include "tacet/cli/lab/check.hpp"
#include "tacet/cli/lab/commands.hpp"
#include "tacet/cli/lab/detail/simulated.hpp"
#include "tacet/problem/catalogue.hpp"

int main(int argc, char** argv) {
  using namespace tacet::cli;
  Command program{.name = "tacet"};
  const tacet::problem::Problems problems = tacet::problem::problems();
  const std::vector<tacet::check::Family> families = problems.families();
  program.subcommands.push_back(sim_command(problems.stated));
  program.subcommands.push_back(check_command(families));
  program.subcommands.push_back(replay_command(families));
  program.subcommands.push_back(study_command());
  program.subcommands.push_back(graph_command());
  program.subcommands.push_back(quorums_command());
  return run(program, argc, argv);
}
