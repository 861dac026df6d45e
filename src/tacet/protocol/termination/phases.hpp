#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tacet/machine/detail/catalogue.hpp"
#include "tacet/protocol/termination/detail/worker.hpp"
#include "tacet/protocol/termination/stall_probe.hpp"
#include "tacet/protocol/termination/vector_counter.hpp"

namespace tacet::termination {

// A control message with the phase that it belongs to.
template <class Body>
struct InPhase {
  static constexpr std::string_view kind = Body::kind;
  std::uint64_t phase = 0;
  Body body;
  TACET_FIELDS(phase, body);

  friend std::string to_text(const InPhase& message) {
    return describe(message.body) + " phase=" + std::to_string(message.phase);
  }
};

// One node of a Detector: any algorithm of the catalogue, run again for each phase, with workers, holds,
// reductions, nesting and stall probes around it. Its Site needs only `self` and `size`.
//
// The node is passive when all its workers rest, nothing holds it, and it has received all that it sent
// itself. Control messages name their phase. Those of an ended phase are dropped and those of the next are
// kept; none can be further ahead, since no phase ends without this node.
//
// The vector counter carries the totals. Another algorithm runs in front of it, and its verdict makes the
// counter passive: that closing round gathers the totals, and joins the verdicts of a disconnected graph.
//
// A call that throws UsageError has changed nothing.
class Phases {
 public:
  // A message of the algorithm in front.
  struct Inner {
    static constexpr std::string_view kind = "inner";
    wire::Bytes bytes;
    TACET_FIELDS(bytes);
  };
  // A node's first message, to its neighbours and to the next node.
  struct Hello {
    static constexpr std::string_view kind = "hello";
    std::string algorithm;
    bool neighbour = false;
    TACET_FIELDS(algorithm, neighbour);
  };
  // The sender will take no further part in this phase.
  struct Gone {
    static constexpr std::string_view kind = "gone";
  };
  using Message = std::variant<InPhase<VectorCounter::Report>, InPhase<VectorCounter::Receipt>,
                               InPhase<VectorCounter::Done>, InPhase<Inner>, InPhase<StallProbe::Inquiry>,
                               InPhase<StallProbe::Status>, InPhase<Hello>, InPhase<Gone>>;

  // The scope that a nested one lies in, on the same node. The nested one holds it from its start, or its
  // first use in a later phase, until its verdict or its departure.
  class Parent {
   public:
    // Throws UsageError if the parent is idle.
    virtual void hold_parent() = 0;
    virtual void release_parent() = 0;

   protected:
    ~Parent() = default;
  };

  struct Out : tacet::Out<Message> {
    bool phase_ended = false;

    void clear() {
      tacet::Out<Message>::clear();
      phase_ended = false;
    }

    // clear() leaves the rest. The driver of a nested scope sets this.
    Parent* parent = nullptr;
    // Running totals.
    std::uint64_t basic_sent = 0;
    std::uint64_t basic_received = 0;
    std::uint64_t waves = 0;
    // Where the machines inside write, so that their steps need no new memory.
    VectorCounter::Out counter;
    AnyOut inner;
  };

  struct Setup {
    std::string algorithm = "auto";
    // Sorted, and without the node itself. If not given, every other node.
    std::optional<std::vector<NodeId>> neighbours{};
    std::optional<Forest> forest{};
    std::uint32_t window = VectorCounter::default_window;
    // Whether to keep the counts that stall reports show. No verdict reads them.
    bool explains_stalls = true;
  };

  Phases() = default;
  // Throws UsageError for an algorithm that cannot be run.
  Phases(const Site& site, Setup setup);

  // Holds the parent, and greets the other nodes.
  void on_start(const Site& site, Out& out);
  void on(const Site& site, NodeId from, Message message, Out& out);
  // A timer waits until this holds.
  bool takes_timer() const { return passive_; }
  void on_timer(const Site& site, TimerId id, Out& out);

  // A new worker is busy, and so is every worker when a phase ends. The first is added before any other call
  // below.
  Worker add_worker(const Site& site);
  // With the last worker the node departs. Unless `silently`, it tells the others.
  void remove_worker(const Site& site, Worker& worker, bool silently, Out& out);

  // For a busy worker of a scope that is not nested, these two change the worker alone, and read nothing
  // that any other call changes.
  void sent(const Site& site, Worker& worker, NodeId to, std::uint64_t count, Out& out);
  void received(const Site& site, Worker& worker, NodeId from, std::uint64_t count, Out& out);
  // Takes over what the worker has counted.
  void hand_over(const Site& site, Worker& worker, Out& out);
  // The worker has no work. It may say so again and again.
  void rest(const Site& site, Worker& worker, Out& out);

  // Whether a phase has ended that the worker has not been told of.
  bool missed_verdict(const Worker& worker) const { return worker.phase_ != phase_; }
  // If so, tells it, and it is busy in the next.
  bool take_verdict(Worker& worker) const;

  void hold(const std::string& label, Out& out);
  void release(const std::string& label);
  void contribute(Reduce reduce, std::uint32_t slot, Number value);
  // The totals of the last phase that ended.
  const Totals& results() const { return results_; }

  // Turns passive, starts a wave, or throws PeerError because a node has gone. The driver calls it whenever
  // it can, after any of the above.
  void advance(const Site& site, Out& out);
  bool can_advance() const { return must_advance() || starts_wave(); }
  // The same, leaving out waves.
  bool must_advance() const { return turns_passive() || deserted(); }

  // The two rounds of a stall probe, and its report.
  void begin_probe(const Site& site, Out& out);
  void repeat_probe(const Site& site, Out& out);
  bool probe_answered() const { return probe_.all_answered(); }
  StallReport finish_probe() { return probe_.finish(phase_); }

  std::string_view algorithm() const { return algorithm_.info.name; }
  std::uint64_t phase() const { return phase_; }
  bool held() const { return !holds_.empty(); }
  std::uint32_t workers() const { return workers_; }
  bool is_leaf() const { return counter_.is_leaf(); }

 private:
  template <class Body>
  using Queue = std::vector<std::pair<NodeId, Body>>;

  bool has_work() const { return busy_workers_ > 0 || held(); }
  bool turns_passive() const { return !passive_ && !has_work() && to_self_ == 0 && !awaits_hello_; }
  bool deserted() const { return gone_ != no_node && !has_work(); }
  bool starts_wave() const { return may_start_ && passive_; }
  bool linked(NodeId peer) const { return linked_.empty() || linked_[peer]; }
  void require_work(const char* action) const;
  [[noreturn]] void refuse_peer(const Site& site, NodeId peer) const;
  void require_link(const Site& site, NodeId from) const;

  void hold_parent(Out& out);
  void release_parent(Out& out);
  void say_gone(const Site& site, Out& out) const;
  void wake(Worker& worker);
  void tally(const Site& site, NodeId peer, std::uint64_t sent, std::uint64_t received, Out& out);
  void turn_passive(const Site& site, Out& out);
  void end_phase(const Site& site, Out& out);

  template <class Body>
  void take(const Site& site, NodeId from, const Body& body, Out& out);
  void take(const Site& site, NodeId from, Inner& inner, Out& out);
  void take(const Site& site, NodeId from, const StallProbe::Inquiry& inquiry, Out& out);
  void take(const Site& site, NodeId from, const StallProbe::Status& status, Out& out);
  void take(const Site& site, NodeId from, const Hello& hello, Out& out);
  void take(const Site& site, NodeId from, const Gone& gone, Out& out);
  template <class Body>
  void send(NodeId to, Body body, Out& out) const;

  Site inner_site(const Site& site) const;
  void start_inner(const Site& site, Out& out);
  void give_inner(const Site& site, const Contract::Input& input, Out& out);
  void step_inner(const Site& site, const Event& event, Out& out);
  void relay_counter(const Site& site, Out& out);

  void ask_everyone(const Site& site, StallProbe::Inquiry inquiry, Out& out);
  StallProbe::Status status(std::uint64_t round);

  AnyAlgorithm algorithm_;
  std::vector<NodeId> neighbours_;
  std::vector<bool> linked_;  // By node. Empty if the algorithm watches every pair.
  bool initiator_ = false;
  Forest forest_;
  bool explains_stalls_ = true;

  std::uint64_t phase_ = 0;
  std::uint32_t workers_ = 0;
  std::uint32_t busy_workers_ = 0;
  std::map<std::string, std::uint64_t> holds_;
  std::int64_t to_self_ = 0;  // Messages to this node itself that are still on their way.
  bool passive_ = false;      // As the algorithms were last told.
  bool holds_parent_ = false;
  bool awaits_hello_ = false;
  NodeId gone_ = no_node;
  Queue<Message> next_phase_;
  Totals results_;
  VectorCounter counter_;

  AnyMachine inner_;  // Empty if the counter runs alone.
  bool inner_done_ = false;
  bool may_start_ = false;          // As it said after its last step, so that a poll need not ask.
  std::uint32_t inner_timers_ = 0;  // A bit for each that is set.
  Queue<Inner> until_passive_;

  StallProbe probe_;

 public:
  TACET_FIELDS(phase_, workers_, busy_workers_, holds_, to_self_, passive_, holds_parent_, awaits_hello_,
               gone_, next_phase_, results_, counter_, inner_, inner_done_, may_start_, inner_timers_,
               until_passive_, probe_);
};

}  // namespace tacet::termination
