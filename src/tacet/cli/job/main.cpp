#include "tacet/cli/job/launch.hpp"

int main(int argc, char** argv) {
  using namespace tacet::cli;
  Command job{.name = "job",
              .summary = "Run shortest paths, a directory walk or a tree search on many ranks"};
  job.subcommands = {sssp_command(), walk_command(), uts_command()};
  job.footer =
      "Examples:\n"
      "  tacet job sssp --graph road:100000 --ranks 4\n"
      "  tacet job walk /usr\n"
      "  mpirun -n 2 tacet job uts --tree T3";
  return run({.name = "tacet", .subcommands = {job}}, argc, argv);
}
