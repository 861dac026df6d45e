#include "tacet/cli/lab/own_protocol.hpp"

#include <algorithm>
#include <exception>

#include "tacet/base/crash.hpp"
#include "tacet/cli/lab/check.hpp"
#include "tacet/cli/lab/run.hpp"
#include "tacet/problem/catalogue.hpp"

namespace tacet::cli {
namespace {

// Two machines may solve one problem, but then they are variants of one class: its properties read that
// class.
void require_distinct_names(const OwnProtocols& own) {
  for (const AnyProblem& problem : own.stated) {
    if (std::ranges::count(own.stated, problem.name, &AnyProblem::name) > 1 || problem.name == "mutex" ||
        problem.name == "termination") {
      throw UsageError("two problems are called '" + problem.name +
                       "'; give each its own with problem.name()");
    }
  }
}

std::vector<Command> commands_for(const OwnProtocols& own) {
  require_distinct_names(own);
  const std::vector<check::Family> families = problem::families_for(own.algorithms, own.stated);
  const bool sole = own.stated.size() == 1 && families.size() == 1;
  return {sim_command(own.simulated, own.stated), check_command(families, sole), replay_command(families),
          run_command(own.stated, own.algorithms)};
}

}  // namespace

int run_lab(void (*add_own)(OwnProtocols&), int argc, const char* const* argv) {
  catch_crashes();
  const std::string_view path = argc > 0 ? argv[0] : "";
  Command program{.name = std::string(path.substr(path.rfind('/') + 1))};
  OwnProtocols own;
  try {
    add_own(own);
    program.subcommands = commands_for(own);
  } catch (const std::exception&) {
    program.run = [error = std::current_exception()]() -> int { std::rethrow_exception(error); };
    argc = std::min(argc, 1);
  }
  return run(program, argc, argv);
}

}  // namespace tacet::cli
