#include "tacet/protocol/termination/stall_probe.hpp"

#include <algorithm>

#include "tacet/base/detail/wire.hpp"

namespace tacet::termination {

void StallProbe::begin_phase() {
  sent_.clear();
  received_ = 0;
  reported_ = false;
}

StallProbe::Inquiry StallProbe::first_round(NodeId size) {
  nodes_.assign(size, {});
  awaited_ = size;
  first_round_ = ++round_;
  return {round_};
}

StallProbe::Inquiry StallProbe::second_round() {
  awaited_ = static_cast<NodeId>(nodes_.size());
  return {++round_};
}

void StallProbe::record(NodeId from, const Status& status) {
  if (status.round < first_round_ || from >= nodes_.size()) return;
  Node& node = nodes_[from];
  std::uint64_t traffic = status.received;
  for (const auto [to, count] : status.sent) {
    if (to >= nodes_.size()) wire::throw_malformed("a status counts for an unknown node");
    if (status.round == first_round_) nodes_[to].sent_to += count;
    traffic += static_cast<std::uint64_t>(count);
  }
  node.busy = status.busy || (node.answers > 0 && traffic != node.traffic);
  node.holds = status.holds;
  node.traffic = traffic;
  node.received = static_cast<std::int64_t>(status.received);
  ++node.answers;
  node.answered_last = status.round > first_round_;
  if (status.round == round_) --awaited_;
}

StallReport StallProbe::finish(std::uint64_t phase) {
  const bool still = std::all_of(nodes_.begin(), nodes_.end(),
                                 [](const Node& node) { return node.answers == 2 && !node.busy; });
  StallReport report{.phase = phase};
  for (int rank = 0; const Node& node : nodes_) {
    const std::int64_t lacking = node.sent_to - node.received;
    if (node.busy) report.busy.push_back(rank);
    if (!node.holds.empty()) report.held.push_back({rank, node.holds});
    if (lacking > 0 && node.answered_last) {
      report.short_of_messages.push_back({rank, static_cast<std::uint64_t>(lacking)});
    }
    if (lacking < 0 && still) report.uncounted.push_back({rank, static_cast<std::uint64_t>(-lacking)});
    ++rank;
  }
  nodes_ = {};
  reported_ = true;
  return report;
}

}  // namespace tacet::termination
