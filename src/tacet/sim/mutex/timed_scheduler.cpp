#include "tacet/sim/event_queue.hpp"
#include "tacet/sim/fifo_links.hpp"
#include "tacet/sim/mutex/trial.hpp"

namespace tacet::sim {
namespace {

class TimedScheduler {
 public:
  TimedScheduler(MutexTrial& trial, NodeId nodes, bool fifo, const MutexTiming& timing, Random& random)
      : trial_(trial),
        fifo_(fifo),
        delay_(timing.delay),
        hold_(delay_.to_ticks(timing.hold)),
        random_(random),
        timers_(nodes) {}

  void run() {
    keep_load();
    while (sound() && !events_.empty()) handle(events_.pop());
    trial_.judge_end();
  }

 private:
  enum class Kind : std::uint8_t { arrival, exit, timeout };
  struct Event {
    Kind kind = Kind::arrival;
    Envelope envelope;  // Only `to` counts, except in an arrival.
  };

  bool sound() const { return trial_.fault() == model::Fault::none; }
  double now() const { return delay_.to_units(events_.now()); }

  void handle(const Event& event) {
    const NodeId node = event.envelope.to;
    if (event.kind == Kind::arrival) {
      schedule(node, trial_.deliver(event.envelope, now()));
    } else if (event.kind == Kind::exit) {
      schedule(node, trial_.release(now()));
      keep_load();
    } else if (timers_[node] == events_.now()) {
      timers_[node].reset();
      schedule(node, trial_.fire_timer(node, now()));
    }
  }

  void keep_load() {
    while (sound() && trial_.below_load()) {
      const NodeId node = trial_.pick_idle_node(random_);
      schedule(node, trial_.request(node, now()));
    }
  }

  void schedule(NodeId node, const MutexTrial::Step& step) {
    const Ticks now = events_.now();
    for (const Envelope& envelope : step.sent) {
      const Ticks wanted = now + delay_.draw(random_);
      events_.push(fifo_ ? links_.arrival(node, envelope.to, now, wanted) : wanted,
                   {Kind::arrival, envelope});
    }
    if (step.granted) events_.push(now + hold_, {Kind::exit, {.to = node}});
    if (step.timer_cancelled) timers_[node].reset();
    if (step.timer) {
      timers_[node] = now + *step.timer;
      events_.push(*timers_[node], {Kind::timeout, {.to = node}});
    }
  }

  MutexTrial& trial_;
  bool fifo_;
  const Delay& delay_;
  Ticks hold_;
  Random& random_;
  std::vector<std::optional<Ticks>> timers_;  // When each node's timer is due.
  EventQueue<Event> events_;
  FifoLinks links_;
};

}  // namespace

void run_timed_scheduler(MutexTrial& trial, NodeId nodes, bool fifo, const MutexTiming& timing,
                         Random& random) {
  TimedScheduler(trial, nodes, fifo, timing, random).run();
}

}  // namespace tacet::sim
