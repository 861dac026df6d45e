// Mutex, with an empty critical section.

#include "tacet/runtime/mutex.hpp"

#include <deque>
#include <mutex>

#include "calls.hpp"

namespace tacet::bench {
namespace {

MutexOptions options_for(const Trial& trial) {
  return trial.algorithm.empty() ? MutexOptions{} : MutexOptions{.algorithm = trial.algorithm};
}

void enter(Mutex& mutex, int times) {
  for (int i = 0; i < times; ++i) const std::scoped_lock lock(mutex);
}

double with_mutex(const Trial& trial, const std::function<void(Mutex&)>& body) {
  Mutex mutex(trial.ranks, options_for(trial));
  return timed(trial.ranks, [&] { body(mutex); });
}

double one_asks(const Trial& trial) {
  return with_mutex(trial, [&](Mutex& mutex) { enter(mutex, trial.ranks.rank() == 0 ? trial.count : 0); });
}

double all_ask(const Trial& trial) {
  return with_mutex(trial, [&](Mutex& mutex) { enter(mutex, trial.count); });
}

double threads_ask(const Trial& trial) {
  constexpr int entries = 20;
  return with_mutex(trial, [&](Mutex& mutex) {
    std::vector<std::jthread> threads;
    threads.reserve(trial.count);
    for (int i = 0; i < trial.count; ++i) threads.emplace_back([&] { enter(mutex, entries); });
  });
}

// As a table with a lock for each row: many exist, and they are used in turn.
double many(const Trial& trial) {
  constexpr int entries = 20;
  return timed(trial.ranks, [&] {
    std::deque<Mutex> mutexes;
    for (int i = 0; i < trial.count; ++i) mutexes.emplace_back(trial.ranks, options_for(trial));
    for (int round = 0; round < entries; ++round) {
      for (Mutex& mutex : mutexes) enter(mutex, 1);
    }
  });
}

constexpr Call calls[] = {
    {"mutex-one-asks", one_asks},
    {"mutex-all-ask", all_ask},
    {"mutex-threads", threads_ask},
    {"mutex-many", many},
};

}  // namespace

std::span<const Call> mutex_calls() { return calls; }

}  // namespace tacet::bench
