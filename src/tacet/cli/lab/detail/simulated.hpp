#pragma once

// The command `sim`, and what it compiles for each of a user's machines.

#include "tacet/machine/detail/any_problem.hpp"
#include "tacet/sim/detail/nodes.hpp"

namespace tacet::cli {

struct Command;

// A user's locks and detectors.
struct Simulated {
  std::vector<sim::Protocol> protocols;

  template <class M>
  void add(std::span<const Algorithm<M>> variants) {
    sim::add_algorithms(protocols, variants);
  }
};

// `tacet sim`, for our algorithms and these problems.
Command sim_command(const std::vector<AnyProblem>& stated);
// The `sim` of a user's program. With one stated problem and nothing else, it has no subcommand.
Command sim_command(const Simulated& own, const std::vector<AnyProblem>& stated);

}  // namespace tacet::cli
