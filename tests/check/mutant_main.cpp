#include "tacet/cli/lab/check.hpp"
#include "tacet/problem/catalogue.hpp"

int main(int argc, char** argv) {
  return run(tacet::cli::check_command(tacet::problem::problems().families()), argc, argv);
}
