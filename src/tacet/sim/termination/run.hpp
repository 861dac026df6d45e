#pragma once

// One trial of a termination detector. run.cpp moves it forward, run_judge.cpp compares what the nodes say
// with the truth, and run_faults.cpp breaks things.

#include <memory>
#include <optional>
#include <vector>

#include "tacet/model/judge.hpp"
#include "tacet/sim/termination/computation.hpp"
#include "tacet/sim/termination/inboxes.hpp"
#include "tacet/sim/termination/outcome.hpp"
#include "tacet/sim/termination/recorder.hpp"
#include "tacet/sim/termination/snapshots.hpp"

namespace tacet::sim::detection {

// What all the trials of one simulation share.
struct Experiment {
  const TerminationAlgorithm& algorithm;
  const graph::Graph& graph;
  // Settled: every default is filled in.
  TerminationSetup setup;
  std::optional<Routes> routes;
};

struct RunOptions {
  std::uint64_t seed = 0;
  // Faults strike in the times that this run took. Without it, none does.
  const TerminationOutcome* undisturbed = nullptr;
  bool keep_tree = false;
  model::Trace* trace = nullptr;
};

enum class FaultKind : std::uint8_t {
  lost_control,
  lost_basic,
  failed_link,
  new_link,
  join,
  leave,
  crash,
  partition
};

class Run final : private Host {
 public:
  Run(const Experiment& experiment, const RunOptions& options);
  TerminationOutcome complete() &&;

 private:
  // Each random choice has a stream of its own, so that changing one setting disturbs the others little.
  enum Stream : std::uint8_t { ids, delays, workload, work_times, initiators, faults, wait_for };

  void begin();

  void choose_initiators();
  void choose_who_waits_for_whom();
  bool may_wake(NodeId from, NodeId to) const;
  void run_events();

  void handle(const Event& event);
  void handle_while_passive(const Event& event);

  void deliver_basic(const Event& message);
  void activate(NodeId node);
  void finish_work(NodeId node);
  void send_basic(NodeId from, const Parcel& parcel);
  void start_if_able(NodeId node);
  void set_timer(NodeId node, std::optional<Ticks> after);
  void step(NodeId node, const char* text, Call call, NodeId peer = no_node);
  std::uint32_t record_send(NodeId to, std::string_view kind, std::string text) override;
  void note(std::string_view text) {
    if (recorder_) recorder_->note(std::string(text));
  }
  model::Trace::View view(NodeId node) const;
  double now() const { return setup_.delay.to_units(transit_.now()); }

  // run_judge.cpp
  void react(NodeId node, const Signals& signals) override;
  void wave_begun(NodeId node);
  void wave_won(NodeId node);
  void announced(NodeId node);
  void judge_findings(NodeId node, const termination::Findings& findings);
  void work_changed();
  std::vector<NodeId> truly_deadlocked();
  void judge(model::Fault fault);
  void judge(model::Complaint complaint);
  void excuse_the_cut_off();
  void judge_end();
  std::uint64_t control_sent() const;
  void count_messages();

  // run_faults.cpp
  void schedule_faults(const TerminationOutcome& undisturbed);
  void strike(FaultKind kind);
  bool try_fault(FaultKind kind);
  bool lose_message(Event::Kind kind);
  bool fail_link();
  bool add_link();
  bool join();
  bool leave();
  bool crash();
  bool partition();
  NodeId random_live_node();
  void cancel(Event& message);
  void connect(NodeId a, NodeId b);
  void disconnect(NodeId a, NodeId b);
  void tell_of_link(NodeId node, NodeId peer, bool up);
  void remove(NodeId node, const char* text);

  const Experiment& experiment_;
  const TerminationSetup& setup_;
  const RunOptions& options_;
  Inboxes inboxes_;
  std::unique_ptr<Detectors> detectors_;

  std::unique_ptr<Computation> computation_;
  std::optional<Recorder> recorder_;

  // Setting or cancelling a node's timer raises its generation, which makes the event of the old one stale.
  std::vector<std::uint32_t> timer_generations_;
  std::vector<Parcel> parcels_;
  std::vector<Event> handed_over_;
  Random work_random_;
  Random fault_random_;
  Ticks mean_work_;

  model::TerminationTruth truth_;
  // Nodes that died with work, which the truth counts as active for ever.
  std::uint64_t died_active_ = 0;
  // Whether a node has died or the network has been split.
  bool broken_ = false;
  NodeId initiator_count_ = 0;

  // When the work ended, and when the last node so far learned it.
  std::optional<Ticks> quiet_since_;
  Ticks last_informed_ = 0;
  // Whether each node's latest wave began after termination, and so must find it.
  std::vector<bool> began_late_;
  std::optional<SnapshotLedger> snapshots_;
  std::vector<std::vector<NodeId>> waits_for_;
  // By initiator, when its latest wave began.
  std::map<NodeId, std::vector<NodeId>> deadlocked_at_start_;
  std::set<NodeId> reports_judged_;
  TerminationOutcome outcome_;
};

}  // namespace tacet::sim::detection
