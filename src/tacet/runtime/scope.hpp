#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "tacet/protocol/termination/phases.hpp"
#include "tacet/runtime/detector.hpp"

namespace tacet::runtime {

// Drives one rank's Phases machine over a channel, for all the workers that share it. It adds only a lock and
// a clock: when a timer fires can change how soon a verdict comes, never whether it is right.
class Scope : public std::enable_shared_from_this<Scope> {
 public:
  Scope(Transport& transport, const DetectorOptions& options, std::shared_ptr<Scope> parent);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() = default;

  Transport& transport() const { return channel_.transport(); }
  std::string_view algorithm() const { return machine_.algorithm(); }
  DetectorStatistics statistics() const;

  // Returns the phase in which the new worker begins.
  std::uint64_t add_worker();
  void remove_worker(Worker& worker) noexcept;

  void check_peer(Rank peer) const;
  void wake_by_message(Worker& worker, Rank from, std::uint64_t count);
  void wake_by_hold(Worker& worker);
  bool idle(Worker& worker);
  void poll(Worker& worker);
  bool awaits_message() const;
  // Lets time pass, but not beyond the next thing that the machine has to do.
  void pause(Idler& idler) const;

  DetectorHold hold(std::string label);
  void release(const std::string& label);
  // A nested scope holds its parent from its creation, or its first use in a later phase, until its verdict.
  void hold_parent();

  void contribute(Reduce reduce, std::uint32_t slot, termination::Number value);
  std::optional<termination::Number> result(Reduce reduce, std::uint32_t slot) const;

  void begin_survey(Worker& worker);
  std::optional<StallReport> survey(Worker& worker);

 private:
  using Lock = std::scoped_lock<std::mutex>;

  // The rest need the lock.
  bool missed_verdict(const Worker& worker) const { return worker.phase != machine_.phase(); }
  void enter_phase();
  void hand_over(Worker& worker);
  void progress();
  void receive_all();
  void fire_timer();
  void act();
  void advance_survey(Worker& worker);

  termination::Phases machine_;
  std::shared_ptr<Scope> parent_;
  std::optional<DetectorHold> parent_hold_;
  // Opened after all that may refuse, so that a refusal leaves the ranks' channels in step.
  Channel channel_;
  double survey_seconds_;
  int exceptions_at_start_;

  mutable std::mutex mutex_;
  termination::Phases::Out out_;
  Packet packet_;
  wire::Bytes frame_;
  bool drained_ = false;
  DetectorStatistics statistics_;

  // Times are in seconds on the transport's clock.
  struct Timer {
    std::optional<double> due;
    std::optional<double> first_fired;  // In this phase.
    double rest_until = 0;
  } timer_;
  struct SurveyRound {
    double end = 0;
    bool last = false;
  };
  std::optional<SurveyRound> survey_round_;
  std::uint64_t surveys_finished_ = 0;
  StallReport last_report_;
};

}  // namespace tacet::runtime
