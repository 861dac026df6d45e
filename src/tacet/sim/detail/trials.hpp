#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tacet/base/detail/progress.hpp"
#include "tacet/base/error.hpp"

namespace tacet::sim {

// Which trials to run. Trial i has the seed `seed + i`, so `--seed S --trials 1` replays any one of them.
struct Trials {
  std::uint64_t count = 1;
  std::uint64_t seed = 1;
  // Zero uses every core that this process may run on.
  unsigned threads = 0;
  Progress progress{};
};

// A trial that went wrong.
struct Failure {
  std::uint64_t seed = 0;
  std::string cause;
  // The last steps help to explain it.
  bool with_schedule = false;
};

// Calls work(0) to work(count - 1) on up to `threads` threads (zero: every core), the caller's among them.
// It begins no more once a handler has looped for ever, since each such call takes seconds to give up.
// If calls throw, it rethrows the exception of the lowest index.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

// Runs `trial(seed)` in parallel, and `collect(seed, result)` on the calling thread in order of seed, so
// the number of threads changes no digit of the outcome. Throws UsageError if there are no trials.
template <class Trial, class Collect>
void run_trials(const Trials& trials, const Trial& trial, const Collect& collect) {
  if (trials.count == 0) throw UsageError("there must be at least one trial");
  constexpr std::uint64_t batch = 4096;  // Bounds the results held at once.
  std::vector<std::optional<std::invoke_result_t<const Trial&, std::uint64_t>>> results;
  for (std::uint64_t done = 0; done < trials.count; done += results.size()) {
    const std::uint64_t first_seed = trials.seed + done;
    results.clear();
    results.resize(std::min(batch, trials.count - done));
    std::atomic<std::uint64_t> finished = done;
    parallel_for(results.size(), trials.threads, [&](std::size_t i) {
      results[i].emplace(trial(first_seed + i));
      if (trials.progress) trials.progress("simulating", ++finished, trials.count);
    });
    std::uint64_t seed = first_seed;
    for (auto& result : results) {
      if (!result) return;
      collect(seed++, std::move(*result));
    }
  }
}

}  // namespace tacet::sim
