#pragma once

// The commands `sim`, `check`, `replay` and `run` for a protocol of your own. Link tacet::lab, and write:
//
//     int main(int argc, char** argv) { return tacet::lab_main<MyMachine>(argc, argv); }

#include "tacet/cli/lab/detail/simulated.hpp"
#include "tacet/machine/problem.hpp"
#include "tacet/protocol/exclusion/contract.hpp"
#include "tacet/protocol/termination/contract.hpp"

namespace tacet {
namespace cli {

// A user's machines, in the form that the drivers take.
struct OwnProtocols {
  std::vector<AnyProblem> stated;
  // Locks and detectors.
  Catalogue algorithms;
  Simulated simulated;

  template <class M>
  void add() {
    if constexpr (!tacet::detail::is_lab_machine<M>()) {
      return;
    } else if constexpr (ContractOf<M>::name.empty()) {
      stated.push_back(problem_of<M>());
    } else {
      algorithms.add<M>(M::variants(), Audit::yes);
      simulated.add<M>(M::variants());
    }
  }
};

// add_own() may throw UsageError.
int run_lab(void (*add_own)(OwnProtocols&), int argc, const char* const* argv);

}  // namespace cli

// Each machine is a lock, a detector, or states a problem of its own. The first variant of the first is the
// default, and tacet's own locks or detectors are there to compare with.
template <class... Machines>
int lab_main(int argc, const char* const* argv) {
  return cli::run_lab([](cli::OwnProtocols& own) { (own.add<Machines>(), ...); }, argc, argv);
}

}  // namespace tacet
