#pragma once

// Runs a machine of your own on real ranks, one node on each. Rank r is node r.

#include "tacet/runtime/detail/any_runner.hpp"

namespace tacet {

// Every rank creates it, in the same order as its mailboxes, detectors and mutexes. One thread uses it at a
// time. Messages and timers reach the machine only inside wait() and wait_for().
template <class M>
class Runner {
 public:
  // Makes this rank's node, and calls its on_start().
  explicit Runner(Transport& transport, const Algorithm<M>& algorithm = M::variants().front(),
                  const RunnerOptions& options = {})
      : runner_(transport, specify(algorithm), options) {}

  void give(const InputOf<M>& input) { runner_.give(AnyRef::to(input)); }

  // Returns once every rank is waiting, no message is on its way and no timer is set. More inputs may follow.
  void wait() { runner_.wait(); }
  // The same, but after `timeout` it returns a report of what is not yet quiet. Waiting may be resumed.
  [[nodiscard]] std::optional<StallReport> wait_for(std::chrono::duration<double> timeout) {
    return runner_.wait_for(timeout);
  }

  [[nodiscard]] const M& machine() const { return runner_.machine().value().template as<M>(); }

 private:
  static Specification specify(const Algorithm<M>& algorithm) {
    Catalogue one;
    one.add(std::span(&algorithm, 1));
    return {.algorithm = one.all().front()};
  }

  runtime::AnyRunner runner_;
};

}  // namespace tacet
