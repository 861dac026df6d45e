#include <algorithm>

#include "tacet/base/error.hpp"
#include "tacet/sim/mutex/trial.hpp"

namespace tacet::sim {
namespace {

// Lee's section III.C: a queue for each sender, put in random order as messages are sent.
class Channel {
 public:
  Channel(NodeId nodes, bool fifo, Random& random) : queues_(nodes), fifo_(fifo), random_(random) {}

  bool empty() const { return senders_.empty(); }

  void send(const MutexTrial::Step& step) {
    if (step.timer)
      throw UsageError("Lee's scheduler has no time for timers to run in; use --scheduler timed");
    for (const Envelope& envelope : step.sent) insert(envelope);
  }

  // The front of a random queue.
  Envelope receive() {
    NodeId& sender = senders_[random_.below(senders_.size())];
    std::vector<Queued>& queue = queues_[sender];
    const Envelope envelope{sender, queue.back().to, queue.back().slot};
    queue.pop_back();
    if (queue.empty()) {
      // Each node in turn may broadcast, and keeping all that room would take N^2.
      if (queue.capacity() > 256) queue.shrink_to_fit();
      sender = senders_.back();
      senders_.pop_back();
    }
    return envelope;
  }

 private:
  struct Queued {
    NodeId to;
    std::uint32_t slot;
  };

  void insert(Envelope envelope) {
    std::vector<Queued>& queue = queues_[envelope.from];
    if (queue.empty()) senders_.push_back(envelope.from);
    const Queued message{envelope.to, envelope.slot};
    if (fifo_) {
      // Anywhere behind the last message to the same receiver.
      const auto behind = std::ranges::find(queue, envelope.to, &Queued::to) - queue.begin();
      queue.insert(queue.begin() + static_cast<std::ptrdiff_t>(random_.below(behind + 1)), message);
    } else {
      // A swap leaves every order as likely as inserting at a random place does, and takes constant time.
      queue.push_back(message);
      std::swap(queue.back(), queue[random_.below(queue.size())]);
    }
  }

  std::vector<std::vector<Queued>> queues_;  // Each has its front at the back.
  std::vector<NodeId> senders_;              // Those whose queue is not empty.
  bool fifo_;
  Random& random_;
};

}  // namespace

void run_lee_scheduler(MutexTrial& trial, NodeId nodes, bool fifo, Random& random) {
  Channel channel(nodes, fifo, random);
  const auto sound = [&] { return trial.fault() == model::Fault::none; };
  double cycle = 0;
  const auto keep_load = [&] {
    while (sound() && trial.below_load()) channel.send(trial.request(trial.pick_idle_node(random), cycle));
  };
  keep_load();
  while (sound() && (trial.holder() || !channel.empty())) {
    ++cycle;
    if (trial.holder() && random.chance(0.5)) {
      channel.send(trial.release(cycle));
      keep_load();
    }
    if (sound() && !channel.empty()) channel.send(trial.deliver(channel.receive(), cycle));
  }
  trial.judge_end();
}

}  // namespace tacet::sim
