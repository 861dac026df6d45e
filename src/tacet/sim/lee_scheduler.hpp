#pragma once

#include "tacet/sim/simulation.hpp"

namespace tacet::sim {

// Lee's sections III.C and III.D. Each sender has a queue, put in random order as messages are sent. In each
// cycle a chore, such as the holder's leaving, is done with probability 1/2, and one random message arrives.
class LeeScheduler final : public Scheduler {
 public:
  LeeScheduler(NodeId nodes, bool fifo, Random& random) : queues_(nodes), fifo_(fifo), random_(random) {}

  Pending& place(Pending::Kind kind, NodeId from, NodeId to) override;
  const Pending* next() override;
  double time() const override { return static_cast<double>(cycle_); }

 private:
  struct Queued {
    NodeId to;
    std::uint32_t slot;
  };

  const Pending& receive();

  Slots<Pending> events_;
  // Each has its front at the back.
  std::vector<std::vector<Queued>> queues_;
  // The queues that are not empty.
  std::vector<std::vector<Queued>*> senders_;
  std::vector<std::uint32_t> chores_;
  std::uint64_t cycle_ = 0;
  // This cycle has done a chore, and has yet to deliver.
  bool midway_ = false;
  bool fifo_;
  Random& random_;
};

// Refuses a run with so many messages in flight that it would soon fill the memory.
inline void check_in_flight(std::size_t messages) {
  if (messages > 30'000'000)
    throw Refusal("more than 30000000 messages are in flight; lower --nodes or --load");
}

}  // namespace tacet::sim
