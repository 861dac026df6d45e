#pragma once

// One seeded run of any protocol. The simulation moves messages, timers and stored state; a workload gives
// the inputs, strikes the faults, and judges.
//
//     Simulation simulation(protocol, {.nodes = 3, .seed = seed}, workload);
//     simulation.attempt([&] { simulation.start(); simulation.run(); });

#include <map>

#include "tacet/machine/detail/any_problem.hpp"
#include "tacet/sim/detail/core.hpp"
#include "tacet/sim/detail/delay.hpp"
#include "tacet/sim/detail/slots.hpp"
#include "tacet/sim/fifo_links.hpp"
#include "tacet/sim/inboxes.hpp"
#include "tacet/sim/network.hpp"
#include "tacet/sim/recorder.hpp"

namespace tacet::sim {

// For a machine whose type is not known. detail/nodes.hpp has the faster protocol_of<M>().
Protocol protocol_of(const AnyAlgorithm& algorithm);

// What a problem adds to a simulation.
class AnyWorkload {
 public:
  virtual ~AnyWorkload() = default;

  // Gets a step's Outputs, if there may be any, once its messages have left. It must cause no step.
  virtual void hear(NodeId /*node*/, AnyRef /*outputs*/) {}
  // A chore is due, or a parcel has arrived.
  virtual void handle(const Pending& /*event*/) {}
  // A message or a timer has reached a watched node. True if the workload has dealt with it, as with hold().
  virtual bool intercept(const Pending& /*event*/) { return false; }
  // A watched node has taken a step that was not an input.
  virtual void stepped(NodeId /*node*/, Event::Kind /*kind*/) {}
  // A message or a parcel will never arrive.
  virtual void lost(const Pending& /*message*/) {}
  // Adds to the trace's view of a node that is up, which has its variables already.
  virtual void show(NodeId /*node*/, model::Trace::View& /*view*/) {}
};

// What is pointed to must outlive the simulation.
struct Layout {
  // Without a graph, any two of this many nodes are linked.
  NodeId nodes = 0;
  const graph::Graph* graph = nullptr;
  // No link is up until connect() is called for it.
  bool unlinked = false;
  // The nodes' ids are shuffled, and Network::position() gives their places in the graph.
  bool random_ids = false;
  bool fifo = false;
  Delay delay{};
  // Parcels take this many times as long as messages.
  std::uint32_t slow_parcels = 1;
  // With these, a message pays a delay for each link of a shortest path.
  const Routes* routes = nullptr;
  // For Needs::quorums: one for each node.
  std::span<const std::vector<NodeId>> quorums{};
  // For Needs::bounded_delay, in the queue's ticks. By default, the true bound.
  std::optional<Ticks> delay_bound{};
  // A machine's timers and clock count `machine_ticks` in `queue_ticks` of the queue's.
  Ticks machine_ticks = 1;
  Ticks queue_ticks = 1;
  // Every node is watched from the start.
  bool watch_all = false;
  // With one, a node's messages to itself wait their turn too.
  Scheduler* scheduler = nullptr;
  std::uint64_t seed = 0;
  model::Trace* trace = nullptr;
};

struct Clock {
  // What it shows at time 0, in the machine's ticks.
  Ticks offset = 0;
  std::int64_t drift_ppm = 0;
};

// The chance that a message is lost, and that it is held back or comes twice, up to `longest` late.
struct Noise {
  double loss = 0;
  double lateness = 0;
  Ticks longest = 1;
  // The chance that a message which meets a partition, or a node that is down, waits and is not lost.
  double waiting = 0;
};

// Times are in the queue's ticks unless they say otherwise.
class Simulation final : public Core, public AnyWorld {
 public:
  // Set it, and call partition(), only before run() or in an action.
  Noise noise;

  Simulation(const Protocol& protocol, const Layout& layout, AnyWorkload& workload);
  ~Simulation();

  // Running. An exception or a crash in `act` becomes the failure, with the node and the handler, unless it
  // refuses the setup. After that, no machine may be touched.
  void attempt(const std::function<void()>& act);
  // Makes the machines, and calls on_start(), or on_restart() where disk() has been filled.
  void start();
  // Handles the next event. False if there is none, or the run has been stopped.
  bool step();
  void run();
  void run_for(Ticks span);
  // Stops the run after so many more events, unless it has failed.
  void stop_after(std::uint64_t events) { patience_ = failure_.empty() ? events : 0; }
  bool stopped() const { return patience_ == 0; }
  bool at_rest() const { return queue_.empty(); }
  // Stops the run. The first failure counts.
  void fail(std::string cause);
  const std::string& failure() const { return failure_; }
  // The failure is an exception or a crash.
  bool threw() const { return threw_; }

  // In the delay's units, or the scheduler's.
  double time() const { return scheduler_ != nullptr ? scheduler_->time() : units(now()); }
  double units(Ticks span) const { return layout_.delay.to_units(span); }
  const Layout& layout() const { return layout_; }
  const Protocol& protocol() const { return protocol_; }
  const Network& network() const { return network_; }

  // The nodes. One that is down is as newly made.
  NodeId size() const override { return network_.size(); }
  bool up(NodeId node) const override { return (marks_[node] & down) == 0; }
  AnyRef node(NodeId node) const override {
    const AnyRef machine = nodes_->machine(node);
    return machine.is<AnyMachine>() ? machine.as<AnyMachine>().value() : machine;
  }
  template <class M>
  const M& machine(NodeId id) const {
    return node(id).as<M>();
  }
  // The contract's Status of one node, or of many from `first` on.
  template <class Status>
  Status status(NodeId node) {
    Status one;
    read_status(node, std::span(&one, 1));
    return one;
  }
  template <class Status>
  void read_status(NodeId first, std::span<Status> many) {
    if (nodes_->read_status(first, static_cast<NodeId>(many.size()), typeid(Status), many.data())) return;
    for (Status& each : many) {
      each = nodes_->machine(first).as<AnyMachine>().template status<Status>(site(first));
      ++first;
    }
  }
  // The workload hears of what happens at a watched node, which is slower.
  void watch(NodeId node, bool on = true) { mark(node, watched, on); }
  // The hot loop will fetch a node's byte and word in these arrays, which must not move, ahead of its events.
  void prefetch(const void* flags, const std::uint64_t* words) {
    flags_ = static_cast<const char*>(flags);
    words_ = words;
  }

  // One whole step of a node that is up: step(node, Event::given(input), "asks").
  void step(NodeId node, const Event& event, std::string_view text);
  // A step in parts: begin() or begin_delivery(), any number of give(), post() and note(), and end().
  void begin(NodeId node, std::string_view text) {
    if (recorder_) recorder_->begin(time(), node, text);
  }
  void begin_delivery(const Pending& message) {
    if (recorder_) recorder_->begin_delivery(time(), message.number);
  }
  template <class... Kinds>
  void give(NodeId node, const std::variant<Kinds...>& input, bool always_hear = false) {
    give(node, AnyRef::to(input), always_hear);
  }
  void give(NodeId node, AnyRef input, bool always_hear = false) {
    nodes_->give(node, input, always_hear);
    acting_.node = no_node;
  }
  // Sends a parcel, for the caller to fill in. While recording(), it gets its number from record_parcel().
  Pending& post(NodeId from, NodeId to) { return send(Pending::Kind::parcel, from, to); }
  std::uint32_t record_parcel(NodeId to, std::string text);
  void note(std::string_view text) {
    if (recorder_) recorder_->note(text);
  }
  void end(NodeId node) {
    if (recorder_) record_end(node);
  }
  bool recording() const { return recording_; }
  // Gives a first input to one node, or to each that is not watched. A trace shows only steps that send or
  // note.
  void prime(NodeId node, AnyRef input, std::string_view text);
  void prime_unwatched(AnyRef input, std::string_view text);

  // Events of the workload's own. One for a node waits while that is paused; `no_node` is the outside world.
  void schedule(Ticks after, NodeId node, std::uint8_t label) {
    plan(after, Pending::Kind::chore, node).label = label;
  }
  void later(Ticks after, NodeId node, std::function<void()> action);
  // Keeps a message or a timer at its node. release() lets each arrive again, in order.
  void hold(const Pending& event) { inboxes_.hold(event); }
  void release(NodeId node) {
    if (!inboxes_.at(node).empty()) release_held(node);
  }
  std::span<const Pending> held(NodeId node) const { return inboxes_.at(node); }

  // The messages and parcels on their way. They are valid until another event is scheduled.
  std::vector<Pending*> in_flight(bool with_held = true);
  void for_each_message(const MessageVisitor& visit) const override;
  wire::Bytes encode(const Pending& message) const { return nodes_->encode(message); }
  // For a message that was intercepted, and has become an input.
  void discard(const Pending& message) { nodes_->discard(message); }
  std::size_t events() const { return queue_.size() + inboxes_.size(); }
  // Messages sent, by their index in MachineType::kinds; what machines noted; and hops beyond the first.
  std::span<const std::uint64_t> sent() const { return sent_; }
  const Tally& notes() const { return notes_; }
  std::uint64_t extra_hops() const { return extra_hops_; }

  // Faults, in faults.cpp. The first three take what in_flight() gives.
  void lose(Pending& message);
  // With no delay, the copy of a message that has been intercepted arrives right behind it.
  void duplicate(const Pending& message, Ticks after);
  void postpone(Pending& message, Ticks after);
  void report_loss(NodeId sender, NodeId receiver) {
    driven(sender, {.kind = Event::Kind::loss, .peer = receiver}, "hears of the loss");
  }
  // A link is up while it is connected and both its nodes are up. Each end is told of each change: at once,
  // or when its pause ends, or `unnoticed` later. Until then it may still receive, but what it sends is lost.
  void connect(NodeId a, NodeId b);
  void disconnect(NodeId a, NodeId b, Ticks unnoticed = 0);
  bool connected(NodeId a, NodeId b) const;
  // These tell nobody. block() loses what `from` sends to `to`.
  void block(NodeId from, NodeId to, Ticks span);
  void partition(std::vector<bool> side, Ticks span);
  // halt() loses all of a node but its disk, which may or may not get the writes under way. If its machine
  // has link_down(), relink_all() then takes its links down until restart(). crash() does both.
  void halt(NodeId node, std::string_view text);
  void relink_all(NodeId node, Ticks unnoticed);
  void crash(NodeId node, Ticks unnoticed = 0, std::string_view text = "crashes");
  void restart(NodeId node);
  // Nothing happens at the node, while its clock runs on.
  void pause(NodeId node, Ticks span);
  // With a new machine that has taken no step. In a graph, it has no link.
  NodeId add_node();

  // What on_restart() would be given. Resetting it wipes the disk.
  std::optional<wire::Bytes>& disk(NodeId node) { return host(node).disk; }
  void stall_disk(NodeId node, Ticks span);
  // Puts the writes under way on the disk at once, as before an orderly stop. The machine is not told.
  void flush(NodeId node);
  // Set it before start().
  Clock& clock(NodeId node) { return host(node).clock; }
  // What the node's clock shows now, and the first time at which it shows `reading` or more.
  Ticks reading(NodeId node) const;
  Ticks time_of(NodeId node, Ticks reading) const;

 private:
  // What few runs need to know of a node.
  struct Host {
    Clock clock;
    std::optional<wire::Bytes> disk;
    std::vector<wire::Bytes> writing;
    // Raised by each crash, which ends the writes under way.
    std::uint32_t life = 0;
    Ticks disk_busy_until = 0;
    Ticks paused_until = 0;
  };
  // One end of a link. Each change of the link raises its version, which is even while it is up.
  struct End {
    bool connected = true;
    std::uint32_t version = 0;
    // The last version that this end was told of.
    std::uint32_t known = 0;
    Ticks blocked_until = 0;
  };

  bool divert(const Pending& event) override;
  Site changed_site(NodeId node) const override;
  Pending& send_indirectly(Pending::Kind kind, NodeId from, NodeId to) override;
  void check_route(NodeId from, NodeId to) const override;
  std::uint32_t record_send(NodeId to, std::size_t kind, std::string text) override;
  void count_note(std::string_view what) override;
  void set_timer(NodeId node, const TimerChange& change) override;
  void hear(NodeId node, AnyRef outputs) override { workload_.hear(node, outputs); }
  void store(NodeId node, wire::Bytes state) override;

  bool troubled() const { return noise.loss > 0 || noise.lateness > 0 || !partitions_.empty(); }
  Ticks next_delay() {
    if (undrawn_ == 0) draw_delays();
    return delays_[--undrawn_];
  }
  void draw_delays();
  void dispatch(const Pending& event);
  void release_held(NodeId node);
  void dispatch_released(std::size_t leave);
  [[gnu::always_inline]] Pending& plan(Ticks after, Pending::Kind kind, NodeId node) {
    const NodeId to = node == no_node ? 0 : node;
    Pending& event = scheduler_ != nullptr ? scheduler_->place(kind, node, to) : queue_.place(now() + after);
    return address(event, kind, node, to);
  }
  void driven(NodeId node, const Event& event, std::string_view text);
  void mark(NodeId node, Mark which, bool on) {
    marks_[node] = static_cast<std::uint8_t>(on ? marks_[node] | which : marks_[node] & ~which);
  }
  Host& host(NodeId node);
  Clock clock_of(NodeId node) const { return node < hosts_.size() ? hosts_[node].clock : Clock{}; }
  Ticks span_of(NodeId node, Ticks machine_ticks) const;
  model::Trace::View view(NodeId node);
  void record_end(NodeId node);
  std::string culprit() const;

  // faults.cpp
  bool survives(const Pending& message);
  std::uint16_t connection_for(NodeId from, NodeId to) const;
  End& end_of(NodeId node, NodeId peer);
  bool linked_at_first(NodeId a, NodeId b) const;
  void relink(NodeId a, NodeId b, Ticks unnoticed);
  void tell(NodeId node, NodeId peer, std::uint32_t version);

  Protocol protocol_;
  Layout layout_;
  AnyWorkload& workload_;
  Network network_;
  std::unique_ptr<Nodes> nodes_;
  std::optional<Recorder> recorder_;
  Random delay_random_;
  Random fault_random_;
  FifoLinks fifo_links_;
  Inboxes inboxes_;
  // What arrives before any event of the queue, last first.
  std::vector<Pending> released_;
  Slots<std::function<void()>> actions_;
  // Setting or cancelling a timer raises its generation, which makes the event of the old one stale.
  std::array<std::vector<std::uint32_t>, max_timers> generations_;
  std::vector<Host> hosts_;
  std::map<std::pair<NodeId, NodeId>, End> ends_;
  std::map<std::uint64_t, std::vector<bool>> partitions_;
  std::uint64_t partitions_made_ = 0;
  Tally notes_;
  std::uint64_t extra_hops_ = 0;
  std::string failure_;
  bool threw_ = false;
  bool crashed_ = false;
};

}  // namespace tacet::sim
