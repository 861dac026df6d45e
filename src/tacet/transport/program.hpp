#pragma once

#include <functional>

#include "tacet/transport/transport.hpp"

namespace tacet {

// What every rank runs.
using Program = std::function<void(Transport&)>;

// Runs one rank's program, then waits for the others. If it throws on any rank, it throws on all:
// there the exception itself, elsewhere a PeerError with its message.
void run_rank(Transport& transport, const Program& program);

namespace transport {

// Calls `run` for each of `ranks` ranks on a thread of its own, and joins them. Of their
// exceptions it rethrows the cause, rather than a PeerError that only reports it. `abandon` is
// called if a thread cannot be started, and must make the others return.
void run_on_threads(Rank ranks, const std::function<void(Rank)>& run, const std::function<void()>& abandon);

// Refuses a count of ranks that one process cannot sensibly run.
void check_local_ranks(Rank ranks, Rank most);

}  // namespace transport
}  // namespace tacet
