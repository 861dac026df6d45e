#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tacet/protocol/termination/detail/stall_report.hpp"
#include "tacet/protocol/termination/detail/totals.hpp"
#include "tacet/protocol/termination/detail/worker.hpp"
#include "tacet/transport/transport.hpp"

namespace tacet {

namespace runtime {
class Scope;
}  // namespace runtime

struct DetectorOptions {
  // "auto", or one of `detector_names()`. Every rank must give the same.
  std::string algorithm = "auto";
  // The only other ranks that this one sends to or receives from. Each must list this one too.
  std::optional<std::vector<Rank>> neighbours{};
  // How long a survey waits for answers, in each of its two rounds.
  std::chrono::duration<double> survey_time = std::chrono::milliseconds(200);
};

// This rank's share, over all phases.
struct DetectorStatistics {
  std::uint64_t basic_sent = 0;
  std::uint64_t basic_received = 0;
  std::uint64_t control_messages = 0;
  std::uint64_t control_bytes = 0;
  std::uint64_t waves = 0;
};

// tacet's algorithms, and those given to register_algorithms(), that can watch a program.
std::vector<std::string> detector_names();

// Keeps a phase from ending while work is pending outside the messages: a timer, a transfer, another
// thread. Any thread may release it, at any MPI thread level.
class [[nodiscard]] DetectorHold {
 public:
  DetectorHold() = default;
  DetectorHold(DetectorHold&& other) noexcept = default;
  DetectorHold& operator=(DetectorHold&& other) noexcept;
  ~DetectorHold() { release(); }

  void release() noexcept;

 private:
  friend class runtime::Scope;

  std::weak_ptr<runtime::Scope> scope_;
  std::string label_;
};

// Tells a program that sends its own messages when every rank is out of work and no message is on its way.
//
// Every rank creates its detectors in the same order, and begins active. One thread at a time may use a
// Detector; `worker()` makes one for another thread. Misuse throws UsageError and changes nothing. A failure
// elsewhere throws PeerError.
class Detector {
 public:
  using Hold = DetectorHold;

  explicit Detector(Transport& transport, const DetectorOptions& options = {});
  Detector(Detector&& other) noexcept = default;
  Detector& operator=(Detector&& other) noexcept;
  ~Detector();

  // Call before each send, also to this rank itself. An idle rank may send only while it has a hold.
  void sent(Rank to, std::uint64_t count = 1) {
    if (static_cast<std::size_t>(to) >= ranks_ || !worker_.sent_again(to, count)) [[unlikely]] {
      first_sent(to, count);
    }
  }

  // Call after each receive. The rank is active again.
  void received(Rank from, std::uint64_t count = 1) {
    if (static_cast<std::size_t>(from) >= ranks_ || !worker_.received_again(from, count)) [[unlikely]] {
      first_received(from, count);
    }
  }

  // Says that the rank is out of work. Call it again and again; it never blocks. It returns true once for
  // each phase, when all the work everywhere is done, and the rank is then active in the next phase.
  [[nodiscard]] bool idle();

  // Calls `serve` until the phase ends, and `idle()` whenever that returns false for having found nothing to
  // do. It gives up the core while nothing happens.
  void wait(const std::function<bool()>& serve = {});
  // The same, but after `timeout` it surveys the ranks, which takes up to twice `survey_time` more. Returns
  // nothing if the phase ended. Otherwise the phase goes on, and the program may wait again.
  [[nodiscard]] std::optional<StallReport> wait_for(std::chrono::duration<double> timeout,
                                                    const std::function<bool()>& serve = {});

  // How many times `idle()` has returned true. Ranks differ by at most one, so `phase() % 2` in a tag keeps
  // the phases' messages apart.
  [[nodiscard]] std::uint64_t phase() const { return worker_.phase(); }
  // Whether `idle()` has been called, and has returned false, since this worker last had work.
  [[nodiscard]] bool is_idle() const { return worker_.resting(); }

  // The rank must be active or held already. The label appears in stall reports. Any thread may call this.
  Hold hold(std::string label = "a hold");

  // Adds to a reduction that arrives with the verdict. `slot` tells apart several with the same operation.
  // The rank must be active or held. Any thread may call this.
  template <class T>
  void contribute(Reduce reduce, T value, std::uint32_t slot = 0) {
    contribute_number(reduce, slot, termination::to_number(value));
  }
  // A reduction over all ranks in the last phase that ended; the operation's identity if none contributed.
  template <class T>
  [[nodiscard]] T result(Reduce reduce, std::uint32_t slot = 0) const {
    return termination::number_or_identity<T>(result_number(reduce, slot), reduce);
  }

  // An independent scope, each phase of which holds this one on this rank. Every rank must call it.
  [[nodiscard]] Detector nested(const DetectorOptions& options = {});
  // Another thread's view of this same scope, which begins active. The rank is idle when all its workers
  // are, and each gets each verdict. Work that one worker hands another counts as a message to this rank.
  [[nodiscard]] Detector worker();

  [[nodiscard]] Transport& transport() const;
  // The algorithm in use, which is never "auto".
  [[nodiscard]] std::string_view algorithm() const;
  // Basic messages are counted when their worker goes idle.
  [[nodiscard]] DetectorStatistics statistics() const;

  // For programs with a waiting loop of their own.

  // Handles control messages, and so answers surveys, without saying that the rank is idle.
  void poll();
  // Whether, after `idle()` returned false, only a message can change anything, so that it is safe to block
  // until one arrives.
  [[nodiscard]] bool awaits_message() const;
  // Lets time pass after `idle()` returned false, but not beyond the detector's next timer.
  void pause(Idler& idler) const;
  // Begins to ask why the phase has not ended. Go on calling `idle()` or `poll()`, and `survey()`.
  void begin_survey();
  // The report, once it is ready. A verdict cancels the survey.
  [[nodiscard]] std::optional<StallReport> survey();

 private:
  explicit Detector(std::shared_ptr<runtime::Scope> scope);

  void first_sent(Rank to, std::uint64_t count);
  void first_received(Rank from, std::uint64_t count);
  void contribute_number(Reduce reduce, std::uint32_t slot, termination::Number value);
  [[nodiscard]] std::optional<termination::Number> result_number(Reduce reduce, std::uint32_t slot) const;

  std::size_t ranks_ = 0;
  termination::Worker worker_;
  std::uint64_t awaited_probe_ = 0;  // The number of a stall probe, or 0.
  std::uint32_t empty_polls_ = 0;
  std::shared_ptr<runtime::Scope> scope_;
};

}  // namespace tacet
