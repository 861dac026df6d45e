#include "tacet/check/catalogue.hpp"
#include "tacet/cli/lab/check.hpp"

int main(int argc, char** argv) {
  return run(tacet::cli::check_command(tacet::check::families()), argc, argv);
}
