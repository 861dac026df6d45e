#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tacet/protocol/termination/detail/stall_report.hpp"
#include "tacet/protocol/termination/sparse_counts.hpp"

namespace tacet::termination {

// Finds out why a phase has not ended, by asking every node twice. It asks directly, since a busy node would
// hide its part of a tree. A node is short of the messages that were sent by the first round and not
// received by the second, which leaves out those that are merely on their way.
class StallProbe {
 public:
  struct Inquiry {
    static constexpr std::string_view kind = "inquiry";
    std::uint64_t round = 0;
    TACET_FIELDS(round);
  };
  // A node's part in the phase so far.
  struct Status {
    static constexpr std::string_view kind = "status";
    std::uint64_t round = 0;
    bool busy = false;
    std::vector<std::string> holds;
    std::vector<NodeCount> sent;
    std::uint64_t received = 0;
    TACET_FIELDS(round, busy, holds, sent, received);
  };

  // Keeps this node's own counts, for its Status.
  void count(NodeId peer, std::uint64_t sent, std::uint64_t received) {
    sent_.add(peer, static_cast<std::int64_t>(sent));
    received_ += received;
  }
  Status status(std::uint64_t round, bool busy) { return {round, busy, {}, sent_.entries(), received_}; }
  void begin_phase();

  // Each returns what to ask every node.
  Inquiry first_round(NodeId size);
  Inquiry second_round();

  void record(NodeId from, const Status& status);
  bool all_answered() const { return awaited_ == 0; }
  StallReport finish(std::uint64_t phase);
  // Whether finish() has been called in this phase.
  bool reported() const { return reported_; }

 private:
  struct Node {
    unsigned answers = 0;
    bool answered_last = false;
    bool busy = true;
    std::vector<std::string> holds;
    std::uint64_t traffic = 0;
    std::int64_t sent_to = 0;
    std::int64_t received = 0;
    TACET_FIELDS(answers, answered_last, busy, holds, traffic, sent_to, received);
  };

  SparseCounts sent_;
  std::uint64_t received_ = 0;
  bool reported_ = false;
  std::uint64_t first_round_ = 0;
  std::uint64_t round_ = 0;
  NodeId awaited_ = 0;
  std::vector<Node> nodes_;

 public:
  TACET_FIELDS(sent_, received_, reported_, first_round_, round_, awaited_, nodes_);
};

}  // namespace tacet::termination
