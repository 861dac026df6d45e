#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "tacet/problem/termination/findings.hpp"

namespace tacet::sim::detection {

// The truth about snapshots: how many each node has recorded, and how many the senders of the basic messages
// in flight had.
class SnapshotLedger {
 public:
  explicit SnapshotLedger(NodeId nodes) : epochs_(nodes) {}

  // Returns the epoch that the message carries.
  model::Epoch send(NodeId from) {
    ++in_flight_[epochs_[from]];
    return epochs_[from];
  }

  void lose(model::Epoch message) {
    if (--in_flight_[message] == 0) in_flight_.erase(message);
  }

  // The next step is the receipt of this message.
  void arrive(model::Epoch message) {
    lose(message);
    arriving_ = message;
  }

  model::Complaint judge_step(NodeId node, const termination::Findings& findings) {
    if (findings.record) ++epochs_[node];
    if (const auto message = std::exchange(arriving_, std::nullopt)) {
      if (auto complaint = model::judge_snapshot_receipt(*message, epochs_[node], findings.in_transit))
        return complaint;
    }
    if (!findings.snapshot_complete) return std::nullopt;
    model::Epoch oldest = *std::min_element(epochs_.begin(), epochs_.end());
    if (!in_flight_.empty()) oldest = std::min(oldest, in_flight_.begin()->first);
    return model::judge_snapshot_complete(epochs_[node], oldest);
  }

 private:
  std::vector<model::Epoch> epochs_;
  std::map<model::Epoch, std::uint64_t> in_flight_;
  std::optional<model::Epoch> arriving_;
};

}  // namespace tacet::sim::detection
