#include "tacet/job/uts.hpp"

#include "tacet/cli/job/launch.hpp"

namespace tacet::cli {
namespace {

struct Arguments {
  std::string tree{job::uts_trees().front().name};
  Launch launch;
};

int search(const Arguments& arguments) {
  const job::UtsTree& tree = job::find_uts_tree(arguments.tree);
  run_job(arguments.launch, [&](Transport& transport, const job::JobOptions& options) -> Outcome {
    const job::UtsResult result = job::uts(transport, tree, options);
    return {{{"tree", tree.name},
             {"nodes", result.nodes},
             {"leaves", result.leaves},
             {"depth", result.depth},
             {"steals", result.steals}},
            result.cost};
  });
  return success;
}

}  // namespace

Command uts_command() {
  Command command{.name = "uts", .summary = "Count the nodes of an unbalanced tree, by work stealing"};
  auto& arguments = command.keep<Arguments>();
  command.option(
      "--tree", "NAME", arguments.tree,
      "T1 (default) is bushy and T3 deep, with 4 million nodes each; T1L and T3L have 100 million");
  launch_options(command, arguments.launch);
  command.footer +=
      "Examples:\n"
      "  tacet job uts --tree T3 --ranks 1,2,4\n"
      "  tacet job uts --peers alpha:7000,beta:7000 --rank 0 --key-file job.key";
  command.run = [&arguments] { return search(arguments); };
  return command;
}

}  // namespace tacet::cli
