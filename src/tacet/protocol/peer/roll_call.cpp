#include "tacet/protocol/peer/roll_call.hpp"

#include <algorithm>

#include "tacet/base/detail/describe.hpp"

namespace tacet::peer {

void Acquaintances::add(const Acquaintances& other) {
  known.insert(other.known.begin(), other.known.end());
  departed.insert(other.departed.begin(), other.departed.end());
}

bool RollCall::add(const Report& report) {
  const auto [held, is_new] = reports_.try_emplace(report.from, report);
  if (is_new || report.links.size() >= held->second.links.size()) return is_new;
  held->second = report;
  return true;
}

auto RollCall::result(Identity self) const -> std::variant<Pending, AllPresent, Failure> {
  Acquaintances all;
  for (const auto& [from, report] : reports_) all.add(report.acquaintances);

  // A report that is late may still come while the links in those at hand lead to its peer.
  std::set<Identity> reached{self};
  for (std::vector<Identity> frontier{self}; !frontier.empty();) {
    const auto found = reports_.find(frontier.back());
    if (found == reports_.end()) return Pending{};
    frontier.pop_back();
    for (const Identity next : found->second.links) {
      if (!all.departed.contains(next) && reached.insert(next).second) frontier.push_back(next);
    }
  }

  std::vector<NodeId> missing;
  for (const Identity peer : all.known) {
    if (!reports_.contains(peer) && !all.departed.contains(peer)) missing.push_back(peer.id);
  }
  if (!missing.empty()) {
    return Failure{"peers " + describe(missing) + " are dead or cut off, and may have had work",
                   static_cast<NodeId>(reached.size()), missing};
  }
  const auto twin =
      std::ranges::adjacent_find(reports_, {}, [](const auto& entry) { return entry.first.id; });
  if (twin != reports_.end()) return Failure{"two peers have the id " + to_text(twin->first)};
  return AllPresent{};
}

std::map<NodeId, NodeId> RollCall::tree() const {
  std::map<NodeId, NodeId> by_wave;
  std::map<NodeId, NodeId> by_verdict;
  for (const auto& [from, report] : reports_) {
    by_wave[from.id] = report.parent;
    by_verdict[from.id] = report.informant;
  }
  for (const auto& [from, report] : reports_) {
    NodeId root = from.id;
    for (std::size_t hops = 0; by_wave.at(root) != no_node; root = by_wave.at(root)) {
      if (++hops == by_wave.size() || !by_wave.contains(by_wave.at(root))) return by_verdict;
    }
    if (root != report.initiator || root != reports_.begin()->second.initiator) return by_verdict;
  }
  return by_wave;
}

}  // namespace tacet::peer
