#pragma once

// One trial of a termination detector. workload.cpp runs the computation under it, workload_judge.cpp
// compares what the nodes say with the truth, and workload_faults.cpp breaks things.

#include <set>

#include "tacet/problem/judge.hpp"
#include "tacet/problem/termination/computation.hpp"
#include "tacet/problem/termination/snapshots.hpp"
#include "tacet/sim/simulation.hpp"

namespace tacet::sim::detection {

inline const termination::Contract::Traits& traits_of(const Protocol& algorithm) {
  return algorithm.type->traits.as<termination::Contract::Traits>();
}

// What all the trials of one simulation share.
struct Experiment {
  const Protocol& algorithm;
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

class Run final : private AnyWorkload {
 public:
  Run(const Experiment& experiment, const RunOptions& options);
  TerminationOutcome complete() &&;

 private:
  using Input = termination::Contract::Input;

  // Each random choice has a stream of its own, so that changing one setting disturbs the others little.
  enum Stream : std::uint8_t { workload = 2, work_times, initiators, faults, wait_for };
  enum Chore : std::uint8_t { work_done, rested };

  struct Flags {
    bool active : 1 = false;
    bool initiator : 1 = false;
    // An initiator whose next start is put off until a chore.
    bool resting : 1 = false;
    bool informed : 1 = false;
    bool cut_off : 1 = false;
  };

  // What a basic message carries. A tag too long for it waits in `long_tags_`.
  struct Basic {
    std::uint64_t content;
    model::Epoch epoch;
    std::uint32_t tag_size;
    std::array<std::byte, 16> tag;
  };

  void begin();
  std::vector<NodeId> choose_initiators();
  void choose_who_waits_for_whom();
  bool may_wake(NodeId from, NodeId to) const;

  void handle(const Pending& event) override;
  bool intercept(const Pending& event) override;
  void stepped(NodeId node, Event::Kind kind) override;
  void show(NodeId node, model::Trace::View& view) override;

  void activate(NodeId node);
  void finish_work(NodeId node);
  void send_basic(NodeId from, const Parcel& parcel);
  void keep_tag(std::span<const std::byte> tag);
  std::span<const std::byte> tag_of(const Basic& basic, bool arrived);
  void deliver_basic(const Pending& message);
  void start_if_able(NodeId node);
  termination::Contract::Status status(NodeId node) {
    return simulation_.status<termination::Contract::Status>(node);
  }

  // workload_judge.cpp
  void hear(NodeId node, AnyRef outputs) override;
  void wave_begun(NodeId node);
  void wave_won(NodeId node);
  void announced(NodeId node);
  void elected(NodeId node);
  void judge_findings(NodeId node, const termination::Findings& findings);
  void work_changed();
  std::vector<NodeId> truly_deadlocked();
  void judge(model::Fault fault, const char* remark = "");
  void judge(model::Complaint complaint);
  void excuse_the_cut_off();
  void judge_end();
  std::uint64_t control_sent() const;
  void count_messages();

  // workload_faults.cpp. A fault says whether it found a victim.
  using Fault = bool (Run::*)();
  void schedule_faults(const TerminationOutcome& undisturbed);
  void strike(Fault fault, int attempts);
  void lost(const Pending& message) override;
  bool lose_message(Pending::Kind kind);
  bool lose_control() { return lose_message(Pending::Kind::message); }
  bool lose_basic() { return lose_message(Pending::Kind::parcel); }
  bool fail_link();
  bool add_link();
  bool join();
  bool leave();
  bool crash();
  bool partition();
  NodeId random_live_node();
  void set_link(NodeId a, NodeId b, bool up);
  void remove(NodeId node, const char* text);

  const Experiment& experiment_;
  const TerminationSetup& setup_;
  const RunOptions& options_;
  const termination::Contract::Traits& traits_;
  Simulation simulation_;
  const Network& network_;
  std::unique_ptr<Computation> computation_;

  // With room for the nodes that will join.
  std::vector<Flags> nodes_;
  std::vector<Parcel> parcels_;
  std::vector<Pending> handed_over_;
  // Has the tag of the basic message that is being sent.
  Basic sending_{};
  Slots<wire::Bytes> long_tags_;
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
