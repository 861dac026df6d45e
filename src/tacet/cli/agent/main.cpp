#include "tacet/cli/agent/commands.hpp"

int main(int argc, char** argv) {
  using namespace tacet::cli;
  const Command program{.name = "tacet",
                        .subcommands = {agent_command(argc, argv), status_command(), init_command(),
                                        member_command(), keygen_command()}};
  return run(program, argc, argv);
}
