#include "tacet/transport/program.hpp"

#include <exception>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "tacet/base/error.hpp"

namespace tacet {

void run_rank(Transport& transport, const Program& program) {
  try {
    program(transport);
    transport.finish();
  } catch (...) {
    transport.fail(describe_current_exception());
    throw;
  }
}

namespace transport {

void run_on_threads(Rank ranks, const std::function<void(Rank)>& run, const std::function<void()>& abandon) {
  std::mutex mutex;
  std::exception_ptr cause;
  std::exception_ptr report;
  const auto keep_first = [&mutex](std::exception_ptr& kept) {
    const std::scoped_lock lock(mutex);
    if (!kept) kept = std::current_exception();
  };
  const auto guarded = [&](Rank rank) {
    try {
      run(rank);
    } catch (const PeerError&) {
      keep_first(report);
    } catch (...) {
      keep_first(cause);
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(static_cast<std::size_t>(ranks));
  try {
    for (Rank rank = 1; rank < ranks; ++rank) threads.emplace_back(guarded, rank);
    guarded(0);
  } catch (const std::system_error&) {
    keep_first(cause);
    abandon();
  }
  for (std::thread& thread : threads) thread.join();
  if (cause || report) std::rethrow_exception(cause ? cause : report);
}

void check_local_ranks(Rank ranks, Rank most) {
  if (ranks >= 1 && ranks <= most) return;
  throw UsageError("the number of ranks must be from 1 to " + std::to_string(most) + ", not " +
                   std::to_string(ranks));
}

}  // namespace transport
}  // namespace tacet
