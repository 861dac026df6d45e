#include "tacet/job/job.hpp"

#include <numeric>
#include <utility>

namespace tacet::job {
namespace {

// Slots of reductions, above those that the jobs use.
enum Slot : std::uint32_t { seconds = 100, messages, batches, control_messages, waves, detection_seconds };

constexpr double seconds_between_reports = 0.1;

}  // namespace

Meter::Meter(runtime::MailboxCore& mail, Progress progress, std::function<void(Tally)> send_to_first_rank)
    : mail_(mail), progress_(std::move(progress)), send_to_first_rank_(std::move(send_to_first_rank)) {}

void Meter::work(std::string_view activity, std::uint64_t total, const std::uint64_t& done,
                 const std::function<bool()>& step) {
  activity_ = activity;
  total_ = total;
  mail_.wait();

  const Transport& clock = mail_.detector().transport();
  const MailboxStatistics mail_before = mail_.statistics();
  const DetectorStatistics detector_before = mail_.detector().statistics();
  const double start = reported_at_ = clock.now();
  double idle_since = start;
  bool was_busy = true;
  std::uint64_t handled = mail_before.messages_handled;
  mail_.wait([&] {
    const bool busy = step();
    const bool had_mail = handled != mail_.statistics().messages_handled;
    handled = mail_.statistics().messages_handled;
    if (progress_ && (busy || had_mail)) report(done);
    if (!busy && (was_busy || had_mail)) idle_since = clock.now();
    return was_busy = busy;
  });
  const double end = clock.now();

  const DetectorStatistics detector = mail_.detector().statistics();
  own_ = {.seconds = end - start,
          .messages = mail_.statistics().messages_handled - mail_before.messages_handled - tallies_handled_,
          .batches = mail_.statistics().batches_sent - mail_before.batches_sent,
          .control_messages = detector.control_messages - detector_before.control_messages,
          .waves = detector.waves - detector_before.waves,
          .detection_seconds = end - idle_since};
}

void Meter::report(std::uint64_t done) {
  const double now = mail_.detector().transport().now();
  if (now - reported_at_ < seconds_between_reports) return;
  reported_at_ = now;
  send_to_first_rank_({done});
}

void Meter::on(Tally tally, Rank from) {
  ++tallies_handled_;
  done_by_rank_.resize(mail_.size());
  done_by_rank_[from] = tally.done;
  if (progress_) progress_(activity_, std::reduce(done_by_rank_.begin(), done_by_rank_.end()), total_);
}

Cost Meter::add_up() {
  mail_.contribute(Reduce::max, own_.seconds, seconds);
  mail_.contribute(Reduce::sum, own_.messages, messages);
  mail_.contribute(Reduce::sum, own_.batches, batches);
  mail_.contribute(Reduce::sum, own_.control_messages, control_messages);
  mail_.contribute(Reduce::sum, own_.waves, waves);
  mail_.contribute(Reduce::min, own_.detection_seconds, detection_seconds);
  mail_.wait();
  return {.detector = std::string(mail_.detector().algorithm()),
          .seconds = mail_.result<double>(Reduce::max, seconds),
          .messages = mail_.result<std::uint64_t>(Reduce::sum, messages),
          .batches = mail_.result<std::uint64_t>(Reduce::sum, batches),
          .control_messages = mail_.result<std::uint64_t>(Reduce::sum, control_messages),
          .waves = mail_.result<std::uint64_t>(Reduce::sum, waves),
          .detection_seconds = mail_.result<double>(Reduce::min, detection_seconds)};
}

}  // namespace tacet::job
