#pragma once

#include "tacet/transport/program.hpp"

namespace tacet {

constexpr Rank max_thread_ranks = 4096;

// Runs `program` as `ranks` ranks, each on a thread of this process; rank 0 is the caller's.
// If any rank throws, all of them end and that exception is rethrown here.
void run_threads(Rank ranks, const Program& program);

}  // namespace tacet
