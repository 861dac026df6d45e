#include "tacet/sim/detail/trials.hpp"

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>

#include "tacet/base/cores.hpp"
#include "tacet/base/crash.hpp"

namespace tacet::sim {

void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  std::size_t failed_index = count;
  const std::uint64_t loops = endless_loops();
  const auto worker = [&] {
    for (std::size_t index = next++; index < count && endless_loops() == loops; index = next++) {
      try {
        work(index);
      } catch (...) {
        // Every lower index is already claimed and will finish, so the lowest failure is always seen.
        next = count;
        const std::scoped_lock lock(mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  };
  {
    const std::size_t workers = std::min<std::size_t>(count, threads == 0 ? usable_cores() : threads);
    std::vector<std::jthread> others;
    for (std::size_t i = 1; i < workers; ++i) others.emplace_back(worker);
    worker();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tacet::sim
