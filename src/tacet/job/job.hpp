#pragma once

// What the jobs share: a Mailbox whose working phase is timed, costed and shown as progress.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tacet/base/detail/progress.hpp"
#include "tacet/runtime/mailbox.hpp"

namespace tacet::job {

// The same on every rank.
struct JobOptions {
  std::string detector = "auto";
  Progress progress;  // Called on rank 0.
};

// The working phase, over all ranks.
struct Cost {
  std::string detector;  // Never "auto".
  double seconds = 0;
  std::uint64_t messages = 0;
  std::uint64_t batches = 0;  // The detector's basic messages.
  std::uint64_t control_messages = 0;
  std::uint64_t waves = 0;
  // The shortest time for which any rank was out of work before it had the verdict. That is the wait of the
  // last to finish, and needs no common clock.
  double detection_seconds = 0;
};

// Where a rank stands, for the progress bar.
struct Tally {
  std::uint64_t done;
};

// The part of a Job that does not depend on its message types.
class Meter {
 public:
  Meter(runtime::MailboxCore& mail, Progress progress, std::function<void(Tally)> send_to_first_rank);

  // Runs the working phase, from a common start until the detector ends it. `done` is this rank's count.
  void work(std::string_view activity, std::uint64_t total, const std::uint64_t& done,
            const std::function<bool()>& step);

  // Runs one more phase, which also delivers what the job has contributed to reductions since `work`.
  Cost add_up();

  void on(Tally tally, Rank from);

 private:
  void report(std::uint64_t done);

  runtime::MailboxCore& mail_;
  Progress progress_;
  std::function<void(Tally)> send_to_first_rank_;
  std::string_view activity_;
  std::uint64_t total_ = 0;
  std::vector<std::uint64_t> done_by_rank_;
  std::uint64_t tallies_handled_ = 0;
  double reported_at_ = 0;
  Cost own_;
};

template <class... Messages>
class Job : public Mailbox<Tally, Messages...> {
 public:
  Job(Transport& transport, const JobOptions& options)
      : Mailbox<Tally, Messages...>(transport, {.detector = options.detector}),
        meter_(*this, options.progress, [this](Tally tally) { this->send(0, tally); }) {
    this->on([this](Tally tally, Rank from) { meter_.on(tally, from); });
  }

  Meter& meter() { return meter_; }

 private:
  Meter meter_;
};

}  // namespace tacet::job
