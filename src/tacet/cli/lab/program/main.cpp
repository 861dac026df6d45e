#include "tacet/cli/lab/commands.hpp"

int main(int argc, char** argv) {
  using namespace tacet::cli;
  Command program{.name = "tacet"};
  program.subcommands.push_back(quorums_command());
  return run(program, argc, argv);
}
