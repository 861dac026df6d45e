#include "tacet/job/walk.hpp"

#include "tacet/cli/console.hpp"
#include "tacet/cli/job/launch.hpp"

namespace tacet::cli {
namespace {

struct Arguments {
  std::string directory;
  Launch launch;
};

int add_up(const Arguments& arguments) {
  std::vector<std::string> problems;
  run_job(arguments.launch, [&](Transport& transport, const job::JobOptions& options) -> Outcome {
    const job::WalkResult result = job::walk(transport, arguments.directory, options);
    if (transport.rank() == 0) problems = result.problems;
    return {{{"files", result.files},
             {"directories", result.directories},
             {"bytes", result.bytes},
             {"unreadable", result.problems.size()},
             {"steals", result.steals}},
            result.cost};
  });
  for (const std::string& problem : problems) tell("cannot read " + problem);
  return problems.empty() ? success : fault_found;
}

}  // namespace

Command walk_command() {
  Command command{.name = "walk", .summary = "Add up the files under a directory, like a parallel du"};
  auto& arguments = command.keep<Arguments>();
  command.option("DIR", "DIR", arguments.directory, "Symbolic links below it are counted, not followed")
      .required = true;
  launch_options(command, arguments.launch);
  command.footer +=
      "As with du, the exit status is 1 if some directory could not be read.\n\n"
      "Examples:\n"
      "  tacet job walk /usr\n"
      "  mpirun -n 64 tacet job walk /scratch --format json";
  command.run = [&arguments] { return add_up(arguments); };
  return command;
}

}  // namespace tacet::cli
