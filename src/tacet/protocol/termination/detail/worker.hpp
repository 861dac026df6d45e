#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tacet/machine/detail/types.hpp"

namespace tacet::termination {

// One thread's part of a Phases machine: the messages that it has yet to hand over, and whether it rests. The
// thread keeps it, so that counting takes no lock.
class Worker {
 public:
  // Each counts further messages of a peer. The first since the last handing over gets false, and must go to
  // Phases::sent() or Phases::received(), which make every check.
  bool sent_again(std::size_t to, std::uint64_t count) {
    if (tallies_[to].sent == 0) return false;
    tallies_[to].sent += count;
    return true;
  }
  bool received_again(std::size_t from, std::uint64_t count) {
    if (tallies_[from].received == 0) return false;
    tallies_[from].received += count;
    return true;
  }

  // How many verdicts it has taken.
  std::uint64_t phase() const { return phase_; }
  bool resting() const { return resting_; }

 private:
  friend class Phases;

  struct Tally {
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    TACET_FIELDS(sent, received);
  };

  Tally& touch(NodeId peer) {
    Tally& tally = tallies_[peer];
    if (tally.sent == 0 && tally.received == 0) touched_.push_back(peer);
    return tally;
  }

  std::vector<Tally> tallies_;  // By peer. All zero while it rests.
  std::vector<NodeId> touched_;
  std::uint64_t phase_ = 0;
  bool resting_ = false;

 public:
  TACET_FIELDS(tallies_, touched_, phase_, resting_);
};

}  // namespace tacet::termination
