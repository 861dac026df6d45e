#pragma once

// The commands `sim`, `check` and `replay` for a protocol of your own. Link tacet::lab, and write:
//
//     int main(int argc, char** argv) { return tacet::lab_main<MyMachine>(argc, argv); }

#include <vector>

#include "tacet/check/exclusion.hpp"
#include "tacet/check/termination.hpp"
#include "tacet/cli/lab/detail/simulated.hpp"

namespace tacet {
namespace cli {

// Each algorithm in the form that each driver takes.
struct OwnAlgorithms {
  Simulated simulated;
  std::vector<check::ExclusionAlgorithm> checked_mutex;
  std::vector<check::TerminationAlgorithm> checked_termination;

  template <exclusion::Machine M>
  void add(std::span<const exclusion::Algorithm<M>> variants) {
    simulated.add(variants);
    check::add_algorithms(checked_mutex, variants);
  }

  template <termination::Machine M>
  void add(std::span<const termination::Algorithm<M>> variants) {
    simulated.add(variants);
    check::add_algorithms(checked_termination, variants);
  }
};

int run_lab(OwnAlgorithms own, int argc, const char* const* argv);

}  // namespace cli

// Each machine meets protocol/exclusion/contract.hpp or protocol/termination/contract.hpp. The first variant
// of the first is the default, and tacet's own algorithms of the same family are there to compare with.
template <class... Machines>
int lab_main(int argc, const char* const* argv) {
  cli::OwnAlgorithms own;
  (own.add(Machines::variants()), ...);
  return cli::run_lab(std::move(own), argc, argv);
}

}  // namespace tacet
