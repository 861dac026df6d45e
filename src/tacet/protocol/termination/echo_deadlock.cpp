#include "tacet/protocol/termination/echo_deadlock.hpp"

#include <algorithm>

#include "tacet/protocol/termination/echo_layer_steps.hpp"

namespace tacet::termination {
namespace {

using Sleeper = DeadlockPiggyback::Sleeper;

// Strikes out each sleeper that waits for a node which is awake or struck out, and returns those left.
std::vector<NodeId> reduce(const std::vector<Sleeper>& sleepers) {
  std::map<NodeId, std::vector<NodeId>> waiters_of;
  for (const Sleeper& sleeper : sleepers) waiters_of[sleeper.node];
  std::vector<NodeId> freed;
  for (const Sleeper& sleeper : sleepers) {
    for (const NodeId awaited : sleeper.waits_for) {
      const auto found = waiters_of.find(awaited);
      (found == waiters_of.end() ? freed : found->second).push_back(sleeper.node);
    }
  }
  while (!freed.empty()) {
    const auto struck = waiters_of.extract(freed.back());
    freed.pop_back();
    if (struck) freed.insert(freed.end(), struck.mapped().begin(), struck.mapped().end());
  }
  std::vector<NodeId> left;
  left.reserve(waiters_of.size());
  for (const auto& entry : waiters_of) left.push_back(entry.first);
  return left;
}

}  // namespace

template class EchoLayer<DeadlockPiggyback>;

void DeadlockPiggyback::received(NodeId from, Tag tag, Findings& findings) {
  LinkCounterPiggyback::received(from, tag, findings);
  undisturbed_ = false;
}

void DeadlockPiggyback::enter(const Site& /*site*/, const Wave& /*wave*/, Findings& /*findings*/) {
  undisturbed_ = true;
  sleepers_.clear();
}

void DeadlockPiggyback::absorb(const Payload& payload) {
  sleepers_.insert(sleepers_.end(), payload.sleepers.begin(), payload.sleepers.end());
}

std::vector<Sleeper> DeadlockPiggyback::take_sleepers(const Site& site) {
  if (std::exchange(undisturbed_, false)) {
    const std::span<const NodeId> peers = waits_for_ ? *waits_for_ : site.neighbours;
    sleepers_.push_back({site.self, {peers.begin(), peers.end()}});
  }
  return std::exchange(sleepers_, {});
}

bool DeadlockPiggyback::conclude(const Site& site, Findings& findings) {
  findings.deadlocked = reduce(take_sleepers(site));
  return true;
}

std::span<const Algorithm<EchoDeadlock>> EchoDeadlock::variants() {
  static constexpr Algorithm<EchoDeadlock> all[] = {
      {{"echo-deadlock", "echo-time that names the deadlocked nodes of a wait-for graph", {.links = true}},
       [](const Site&) { return EchoDeadlock(); }},
  };
  return all;
}

}  // namespace tacet::termination
