// Detector, from C++ and from C.

#include "tacet/runtime/detector.hpp"

#include <deque>

#include "calls.hpp"
#include "tacet/base/detail/random.hpp"
#include "tacet/mpi.h"

namespace tacet::bench {
namespace {

Detector make(const Trial& trial) {
  return Detector(trial.ranks, {.algorithm = trial.algorithm.empty() ? "auto" : trial.algorithm});
}

void count_a_message(Detector& detector, const Trial& trial) {
  detector.sent(trial.next());
  detector.received(trial.previous());
}

// Times `body` and the end of the phase.
double in_a_phase(const Trial& trial, const std::function<void(Detector&)>& body) {
  Detector detector = make(trial);
  return timed(trial.ranks, [&] {
    body(detector);
    detector.wait();
  });
}

double count(const Trial& trial) {
  return in_a_phase(trial, [&](Detector& detector) {
    for (int i = 0; i < trial.count; ++i) {
      count_a_message(detector, trial);
      asm volatile("" ::: "memory");
    }
  });
}

double phases(const Trial& trial) {
  return in_a_phase(trial, [&](Detector& detector) {
    for (int i = 1; i < trial.count; ++i) detector.wait();
  });
}

double create(const Trial& trial) {
  return timed(trial.ranks, [&] {
    for (int i = 0; i < trial.count; ++i) make(trial).wait();
  });
}

double holds(const Trial& trial) {
  return in_a_phase(trial, [&](Detector& detector) {
    std::deque<Detector::Hold> held;
    for (int i = 0; i < trial.count; ++i) held.push_back(detector.hold("request " + std::to_string(i)));
  });
}

double contribute(const Trial& trial) {
  return in_a_phase(trial, [&](Detector& detector) {
    for (int i = 0; i < trial.count; ++i) detector.contribute(Reduce::sum, i);
  });
}

// A histogram: each rank meets the slots in an order of its own.
double slots(const Trial& trial) {
  Detector detector = make(trial);
  Random random(trial.ranks.rank());
  std::int64_t total = 0;
  const double seconds = timed(trial.ranks, [&] {
    for (int i = 0; i < trial.count; ++i) detector.contribute(Reduce::sum, 1, random.below(trial.count));
    detector.wait();
    for (int slot = 0; slot < trial.count; ++slot) total += detector.result<std::int64_t>(Reduce::sum, slot);
  });
  ensure(total == std::int64_t{trial.count} * trial.ranks.size(), "every contribution is counted");
  return seconds;
}

// Polls them all in one loop, until each has had its verdict.
void finish_together(std::vector<Detector>& detectors) {
  std::vector<Detector*> open;
  open.reserve(detectors.size());
  for (Detector& detector : detectors) open.push_back(&detector);
  for (Idler idler(detectors.front().transport()); !open.empty();) {
    std::erase_if(open, [](Detector* detector) { return detector->idle(); }) > 0 ? idler.reset()
                                                                                 : idler.pause();
  }
}

double nested(const Trial& trial) {
  return in_a_phase(trial, [&](Detector& parent) {
    std::vector<Detector> scopes;
    scopes.reserve(trial.count);
    for (int i = 0; i < trial.count; ++i) scopes.push_back(parent.nested());
    finish_together(scopes);
  });
}

// Four threads on each rank go through the phases together.
double workers(const Trial& trial) {
  Detector first = make(trial);
  return timed(trial.ranks, [&] {
    const auto work = [&trial](Detector worker) {
      for (int i = 0; i < trial.count; ++i) worker.wait();
    };
    std::array others{first.worker(), first.worker(), first.worker()};
    std::vector<std::jthread> threads;
    threads.reserve(others.size());
    for (Detector& other : others) threads.emplace_back(work, std::move(other));
    for (int i = 0; i < trial.count; ++i) first.wait();
  });
}

double in_c(const Trial& trial, const std::function<void(tacet_detector*)>& body) {
  tacet_detector* detector = nullptr;
  tacet_detector_create(MPI_COMM_WORLD, nullptr, &detector);
  const double seconds = timed(trial.ranks, [&] { body(detector); });
  tacet_detector_free(detector);
  return seconds;
}

double c_phases(const Trial& trial) {
  return in_c(trial, [&](tacet_detector* detector) {
    while (tacet_phase(detector) < trial.count) tacet_idle(detector);
  });
}

double c_token(const Trial& trial) {
  return in_c(trial, [&](tacet_detector* detector) {
    const auto pass_on = [&](int left) {
      tacet_sent(detector, trial.next());
      MPI_Send(&left, 1, MPI_INT, trial.next(), 0, MPI_COMM_WORLD);
    };
    if (trial.ranks.rank() == 0) pass_on(trial.count);
    for (int left = 0; tacet_recv(detector, &left, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                                  MPI_STATUS_IGNORE) == 0;) {
      if (left > 1) pass_on(left - 1);
    }
  });
}

double c_create(const Trial& trial) {
  return timed(trial.ranks, [&] {
    for (int i = 0; i < trial.count; ++i) {
      tacet_detector* detector = nullptr;
      tacet_detector_create(MPI_COMM_WORLD, nullptr, &detector);
      tacet_wait(detector, nullptr, MPI_STATUS_IGNORE);
      tacet_detector_free(detector);
    }
  });
}

constexpr Call calls[] = {
    {"detector-count", count},   {"detector-phases", phases},   {"detector-create", create},
    {"detector-holds", holds},   {"detector-slots", slots},     {"detector-contribute", contribute},
    {"detector-nested", nested}, {"detector-workers", workers}, {"c-phases", c_phases},
    {"c-token", c_token},        {"c-create", c_create},
};

}  // namespace

std::span<const Call> detector_calls() { return calls; }

}  // namespace tacet::bench
