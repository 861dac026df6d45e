#pragma once

#include "tacet/cli/command.hpp"
#include "tacet/sim/mutex/algorithm.hpp"

namespace tacet::cli {

// `sim mutex` over these algorithms, of which the first is the default.
Command sim_mutex_command(std::vector<sim::MutexAlgorithm> algorithms);

}  // namespace tacet::cli
