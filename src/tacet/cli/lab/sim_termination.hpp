#pragma once

#include <vector>

#include "tacet/cli/command.hpp"
#include "tacet/sim/termination/detectors.hpp"

namespace tacet::cli {

// `sim termination` over these algorithms, of which the first is the default.
Command sim_termination_command(std::vector<sim::TerminationAlgorithm> algorithms);

}  // namespace tacet::cli
