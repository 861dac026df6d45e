#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tacet/runtime/detail/batcher.hpp"
#include "tacet/runtime/detector.hpp"
#include "tacet/transport/transport.hpp"

namespace tacet {

struct MailboxOptions {
  // Any termination algorithm by name.
  std::string detector = "auto";
  // Messages bound for one rank leave together when they fill this, or when they have waited a while. By
  // default it suits the transport and the size of the messages.
  std::optional<std::size_t> batch_bytes{};
  // A send outside a handler waits while this rank has sent more than this that nobody has taken.
  std::size_t send_bound_bytes = std::size_t{4} << 20;
  // Handlers never wait. If their sends pile up to this, the run ends with an error on every rank.
  std::size_t max_backlog_bytes = std::size_t{1} << 30;
  // With more ranks than this, messages go in two hops.
  Rank max_direct_ranks = 256;
};

// Counts for one rank, over all phases.
struct MailboxStatistics {
  std::uint64_t messages_handled = 0;
  std::uint64_t batches_sent = 0;  // To other ranks, and including those passed on.
  std::uint64_t bytes_sent = 0;
  std::size_t peak_backlog_bytes = 0;
};

namespace runtime {

// The part of a Mailbox that does not depend on its message types.
class MailboxCore : private Batcher::Sink {
 public:
  // Does a little of the rank's own work (tens of microseconds is ideal), and says whether any is left.
  using Step = std::function<bool()>;

  MailboxCore(const MailboxCore&) = delete;
  MailboxCore& operator=(const MailboxCore&) = delete;

  Rank rank() const { return transport_.rank(); }
  Rank size() const { return transport_.size(); }

  // Runs handlers, and `step` between them, until no rank has work and no message is on its way. That ends
  // the phase, and the next begins at once. An exception from a handler or from `step` ends the run on every
  // rank.
  void wait(const Step& step = {});
  // As `wait`, but after `timeout` it returns a report of what the phase is waiting for. Waiting may be
  // resumed.
  [[nodiscard]] std::optional<StallReport> wait_for(std::chrono::duration<double> timeout,
                                                    const Step& step = {});
  // One round of `wait`, for a loop of the caller's own: says that this rank has no work of its own, and
  // returns whether the phase has ended.
  bool done();

  // Runs the handlers of some messages that have arrived, and says whether there were any.
  bool poll();
  // Sends the open batches now. The calls above do so themselves.
  void flush() { batcher_.flush(); }

  // How many phases have ended.
  std::uint64_t phase() const { return detector_.phase(); }
  // Keeps the phase open, and this rank free to send, for as long as the result lives.
  [[nodiscard]] Detector::Hold hold(std::string label = "a hold") { return detector_.hold(std::move(label)); }
  // Adds to a reduction that every rank can read with `result` once the phase has ended.
  template <class T>
  void contribute(Reduce reduction, T value, std::uint32_t slot = 0) {
    detector_.contribute(reduction, value, slot);
  }
  template <class T>
  T result(Reduce reduction, std::uint32_t slot = 0) const {
    return detector_.result<T>(reduction, slot);
  }

  Detector& detector() { return detector_; }
  const MailboxStatistics& statistics() const { return statistics_; }

 protected:
  MailboxCore(Transport& transport, Detector* parent, const MailboxOptions& options,
              std::initializer_list<std::size_t> type_sizes);
  virtual ~MailboxCore();

 private:
  template <class, std::uint32_t, class>
  friend class Slot;

  // Handles a run of messages, and returns how many there were.
  using Handler = std::function<std::uint64_t(Rank from, std::span<const std::byte>)>;

  // The channels of every second phase. Ranks are at most one phase apart, so a batch from the next phase
  // waits, unread, on the other pair.
  struct Lanes {
    explicit Lanes(Transport& transport) : direct(transport), relayed(transport) {}
    Channel direct;
    Channel relayed;
  };

  void set_handler(std::uint32_t type, Handler handler);
  std::byte* begin_run(Rank to, std::uint32_t type, std::size_t bytes);
  void commit_run(Rank to);
  void broadcast_bytes(std::uint32_t type, std::span<const std::byte> message);

  void opened(Leg leg) override;
  void ship(Leg leg, Buffer batch) override;
  void keep_within_bound();

  bool serve(const Step& step);
  bool take_step(const Step& step);
  bool receive();
  bool receive_from(Channel& channel);
  void unpack(const Buffer& batch);
  void flush_if_stale();
  void refuse_in_handler() const;
  auto ending_run_on_error(const auto& action);

  Lanes& lanes() { return lanes_[phase() % 2]; }
  std::size_t backlog() { return lanes().direct.backlog() + lanes().relayed.backlog() + local_bytes_; }

  Transport& transport_;
  MailboxOptions options_;
  Routes routes_;
  Detector detector_;
  std::array<Lanes, 2> lanes_;
  Batcher batcher_;
  std::vector<Handler> handlers_;
  std::deque<Buffer> local_;  // Batches from this rank to itself.
  std::size_t local_bytes_ = 0;

  int in_handler_ = 0;
  int in_step_ = 0;
  bool shipped_ = false;  // Since a send last looked at the backlog.
  double flushed_at_ = 0;
  std::optional<std::uint64_t> last_sending_phase_;
  int exceptions_at_start_ = std::uncaught_exceptions();
  MailboxStatistics statistics_;
};

}  // namespace runtime
}  // namespace tacet
