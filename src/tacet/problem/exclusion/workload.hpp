#pragma once

#include "tacet/problem/exclusion/algorithm.hpp"
#include "tacet/sim/detail/core.hpp"

namespace tacet::sim {

// A lock under Lee's load manager and critical section manager, with every step judged.
MutexAlgorithm lock_algorithm(const Protocol& protocol);

}  // namespace tacet::sim
