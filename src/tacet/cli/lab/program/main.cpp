#include <algorithm>

#include "tacet/cli/lab/check.hpp"
#include "tacet/cli/lab/commands.hpp"
#include "tacet/cli/lab/detail/simulated.hpp"
#include "tacet/problem/catalogue.hpp"

int main(int argc, char** argv) {
  using namespace tacet::cli;
  using tacet::problem::problems;
  const std::pair<std::string_view, Command (*)()> commands[] = {
      {"sim", [] { return sim_command(problems().stated); }},
      {"check", [] { return check_command(problems().families()); }},
      {"replay", [] { return replay_command(problems().families()); }},
      {"study", study_command},
      {"graph", graph_command},
      {"quorums", quorums_command},
  };
  // Describing them all would take as long as a small simulation.
  const std::string_view wanted = argc > 1 ? argv[1] : "";
  const bool known =
      std::ranges::any_of(commands, [&](const auto& command) { return command.first == wanted; });
  Command program{.name = "tacet"};
  for (const auto& [name, make] : commands) {
    if (!known || name == wanted) program.subcommands.push_back(make());
  }
  return run(program, argc, argv);
}
