#pragma once

#include "tacet/model/judge.hpp"
#include "tacet/sim/mutex/accountant.hpp"
#include "tacet/sim/mutex/nodes.hpp"

namespace tacet::sim {

// One trial, apart from the order of its events, which a scheduler chooses. This is Lee's load manager and
// critical section manager, and it judges every step.
class MutexTrial {
 public:
  using Step = MutexNodes::Step;

  // `trace` may be null.
  MutexTrial(std::unique_ptr<MutexNodes> nodes, const MutexSetup& setup, model::Trace* trace);

  // Whether the load manager has another request to make now.
  bool below_load() const { return requests_left_ > 0 && truth_.holders + truth_.waiting < setup_.load; }
  NodeId pick_idle_node(Random& random);
  std::optional<NodeId> holder() const { return holder_; }

  // What these return is good until the next of them.
  const Step& request(NodeId node, double now);
  const Step& release(double now);
  const Step& deliver(Envelope envelope, double now);
  const Step& fire_timer(NodeId node, double now);

  // The scheduler has nothing more to run.
  void judge_end();
  // The scheduler must stop at the first fault.
  model::Fault fault() const { return fault_; }

  const MutexNodes& nodes() const { return *nodes_; }
  const Accountant& accountant() const { return accountant_; }

 private:
  using Status = model::Trace::Status;

  const Step& settle(NodeId node, double now);
  void enter(NodeId node, double now);
  void record(NodeId node);

  std::unique_ptr<MutexNodes> nodes_;
  const MutexSetup& setup_;
  Accountant accountant_;
  Step step_;
  std::vector<Status> statuses_;
  std::vector<NodeId> idle_;
  std::optional<NodeId> holder_;
  std::uint64_t requests_left_;
  std::uint64_t in_flight_ = 0;
  // Steps that may pass with no entry before the run counts as stuck.
  std::uint64_t patience_;
  std::uint64_t steps_since_entry_ = 0;
  model::ExclusionTruth truth_;
  model::Fault fault_ = model::Fault::none;
  model::Trace* trace_;
  std::vector<model::Trace::MessageId> traced_ids_;  // By slot.
};

// Lee's section III.D: each cycle, the holder leaves with probability 1/2 and one random message arrives.
void run_lee_scheduler(MutexTrial& trial, NodeId nodes, bool fifo, Random& random);

// Each message takes a random time.
void run_timed_scheduler(MutexTrial& trial, NodeId nodes, bool fifo, const MutexTiming& timing,
                         Random& random);

}  // namespace tacet::sim
