// `run` for the machines of these tests. With ONE_PROBLEM in the environment, it has only the coins.

#include <cstdlib>

#include "run/machines.hpp"
#include "tacet/cli/lab/run.hpp"

int main(int argc, char** argv) {
  using namespace tacet;
  Catalogue own;
  if (std::getenv("ONE_PROBLEM") == nullptr) {
    own.add(test::Lock::variants());
    own.add(test::Guess::variants());
  }
  return cli::run({.name = "protocols", .subcommands = {cli::run_command({problem_of<test::Coins>()}, own)}},
                  argc, argv);
}
