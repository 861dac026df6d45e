#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "tacet/protocol/termination/phases.hpp"
#include "tacet/runtime/detector.hpp"
#include "tacet/runtime/timers.hpp"

namespace tacet::runtime {

// Drives one rank's Phases machine over a channel, for all the workers that share it. It adds only a lock and
// a clock: when a timer fires can change how soon a verdict comes, never whether it is right.
//
// It calls the machine by its type, and not through a Driver, so that polling stays cheap.
class Scope final : public std::enable_shared_from_this<Scope>, private termination::Phases::Parent {
 public:
  using Worker = termination::Worker;

  Scope(Transport& transport, const DetectorOptions& options, std::shared_ptr<Scope> parent);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() = default;

  Transport& transport() const { return channel_.transport(); }
  std::string_view algorithm() const { return machine_.algorithm(); }
  DetectorStatistics statistics() const;

  Worker add_worker();
  void remove_worker(Worker& worker) noexcept;

  void sent(Worker& worker, Rank to, std::uint64_t count);
  void received(Worker& worker, Rank from, std::uint64_t count);
  bool idle(Worker& worker);
  void poll(Worker& worker);
  bool awaits_message() const;
  // Lets time pass, but not beyond the next thing that the machine has to do.
  void pause(Idler& idler) const;

  DetectorHold hold(std::string label);
  void release(const std::string& label);

  void contribute(Reduce reduce, std::uint32_t slot, termination::Number value);
  std::optional<termination::Number> result(Reduce reduce, std::uint32_t slot) const;

  // Returns the number of the stall probe to wait for, from 1, or 0 if the worker's phase has ended.
  std::uint64_t begin_probe(Worker& worker);
  std::optional<StallReport> probe_report(Worker& worker, std::uint64_t probe);

 private:
  using Lock = std::scoped_lock<std::mutex>;

  Channel start(Transport& transport);
  void hold_parent() override;
  void release_parent() override { parent_hold_.release(); }
  NodeId node_of(Rank rank) const;
  bool counts_alone(const Worker& worker) const { return !worker.resting() && !parent_; }

  // The rest need the lock.
  bool timer_waits() const { return timers_.any() && machine_.takes_timer(); }
  void progress();
  void receive_all();
  void fire_timer();
  // Does what the machine has asked for.
  void act() {
    if (!out_.sends.empty() || !out_.timers.empty() || !out_.notes.empty() || out_.phase_ended) carry_out();
  }
  void carry_out();
  void advance_probe(Worker& worker);

  Site site_;
  termination::Phases machine_;
  termination::Phases::Out out_;
  std::shared_ptr<Scope> parent_;
  DetectorHold parent_hold_;
  mutable std::mutex mutex_;
  Channel channel_;
  double probe_seconds_;
  int exceptions_at_start_;

  Packet packet_;
  wire::Bytes frame_;
  bool drained_ = false;
  std::uint64_t control_messages_ = 0;
  std::uint64_t control_bytes_ = 0;

  // Times are in seconds on the transport's clock.
  Timers<double> timers_;
  std::optional<double> first_fired_;  // In this phase.
  double rest_until_ = 0;
  struct ProbeRound {
    double end = 0;
    bool last = false;
  };
  std::optional<ProbeRound> probe_round_;
  std::uint64_t probes_finished_ = 0;
  StallReport last_report_;
};

}  // namespace tacet::runtime
