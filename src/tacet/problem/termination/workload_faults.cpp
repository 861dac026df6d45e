// The faults of Mattern's section 7. protocol/termination/contract.hpp says how a machine hears of each.

#include <algorithm>

#include "tacet/problem/termination/workload.hpp"

namespace tacet::sim::detection {

void Run::schedule_faults(const TerminationOutcome& undisturbed) {
  const auto schedule = [&](Fault fault, std::uint32_t count, int attempts) {
    const double window =
        fault == &Run::lose_basic ? undisturbed.work_time.value_or(0) : undisturbed.end_time;
    for (; count > 0; --count) {
      simulation_.later(fault_random_.between(0, setup_.delay.to_ticks(window)), no_node,
                        [=, this] { strike(fault, attempts); });
    }
  };
  // A fault with a condition tries this many random victims. A tree, say, has no link that may fail.
  constexpr int several = 16;
  const Faults& wanted = setup_.faults;
  schedule(&Run::lose_basic, wanted.lost_basic, 1);
  schedule(&Run::lose_control, wanted.lost_control, 1);
  schedule(&Run::fail_link, wanted.failed_links, several);
  schedule(&Run::add_link, wanted.new_links, several);
  schedule(&Run::join, wanted.joins, 1);
  schedule(&Run::leave, wanted.leaves, several);
  schedule(&Run::crash, wanted.crashes, 1);
  schedule(&Run::partition, wanted.partitions, several);
}

void Run::strike(Fault fault, int attempts) {
  for (int attempt = 0; attempt < attempts; ++attempt) {
    if (!(this->*fault)()) continue;
    ++outcome_.faults_struck;
    return work_changed();
  }
  // No message of the kind is in flight, but while work remains there may soon be one.
  if ((fault == &Run::lose_control || fault == &Run::lose_basic) && !quiet_since_)
    simulation_.later(setup_.delay.mean() / 4, no_node, [=, this] { strike(fault, attempts); });
}

NodeId Run::random_live_node() {
  while (true) {
    const auto node = static_cast<NodeId>(fault_random_.below(network_.size()));
    if (simulation_.up(node)) return node;
  }
}

void Run::lost(const Pending& message) {
  if (message.kind != Pending::Kind::parcel) return;
  --truth_.basic_in_flight;
  if (snapshots_) snapshots_->lose(message.read<Basic>().epoch);
  work_changed();
}

bool Run::lose_message(Pending::Kind kind) {
  std::vector<Pending*> in_flight = simulation_.in_flight(false);
  std::erase_if(in_flight, [&](const Pending* message) { return message->kind != kind; });
  if (in_flight.empty()) return false;
  Pending& victim = *in_flight[fault_random_.below(in_flight.size())];
  const NodeId sender = victim.from;
  const NodeId receiver = victim.to;
  simulation_.lose(victim);
  const Tolerates& tolerates = experiment_.algorithm.info.tolerates;
  if (kind == Pending::Kind::message && tolerates.lost_control) simulation_.report_loss(sender, receiver);
  if (kind == Pending::Kind::parcel && tolerates.lost_basic) {
    simulation_.step(sender, Event::given(Input(termination::BasicLost{receiver})), "hears of the loss");
    start_if_able(sender);
  }
  return true;
}

void Run::set_link(NodeId a, NodeId b, bool up) {
  up ? simulation_.connect(a, b) : simulation_.disconnect(a, b);
  start_if_able(a);
  start_if_able(b);
}

bool Run::fail_link() {
  const NodeId node = random_live_node();
  const auto peers = network_.neighbours(node);
  if (peers.empty()) return false;
  const NodeId peer = peers[fault_random_.below(peers.size())];
  const std::vector<NodeId> reached = network_.reach(node, {node, peer});
  if (std::find(reached.begin(), reached.end(), peer) == reached.end()) return false;
  set_link(node, peer, false);
  return true;
}

bool Run::add_link() {
  const NodeId a = random_live_node();
  const NodeId b = random_live_node();
  if (a == b || network_.linked(a, b)) return false;
  set_link(a, b, true);
  return true;
}

bool Run::join() {
  const NodeId sponsor = random_live_node();
  const NodeId node = simulation_.add_node();
  ++truth_.nodes;
  simulation_.step(node, Event::given(Input(termination::Idle())), "joins");
  set_link(sponsor, node, true);
  return true;
}

void Run::remove(NodeId node, const char* text) {
  Flags& flags = nodes_[node];
  --truth_.nodes;
  truth_.informed -= flags.informed ? 1 : 0;
  died_active_ += flags.active ? 1 : 0;
  initiator_count_ -= flags.initiator ? 1 : 0;
  flags = {};
  simulation_.halt(node, text);
  while (!network_.neighbours(node).empty()) set_link(node, network_.neighbours(node).back(), false);
}

bool Run::leave() {
  const NodeId node = random_live_node();
  const auto peers = network_.neighbours(node);
  if (nodes_[node].active || peers.empty() || (nodes_[node].initiator && initiator_count_ == 1)) return false;
  if (network_.reach(peers.front(), {node, node}).size() + 1 < network_.reach(node).size()) return false;
  // An algorithm that knows the number of nodes takes one that has left for dead.
  broken_ = broken_ || experiment_.algorithm.info.needs.size;
  remove(node, "leaves");
  return true;
}

bool Run::crash() {
  if (truth_.nodes == 1) return false;
  broken_ = true;
  remove(random_live_node(), "dies");
  return true;
}

// The part that is cut off is the nodes nearest to a random one.
bool Run::partition() {
  std::vector<NodeId> part = network_.reach(random_live_node());
  if (part.size() == 1) return false;
  part.resize(fault_random_.between(1, part.size() - 1));
  std::sort(part.begin(), part.end());
  broken_ = true;
  for (const NodeId node : part) {
    const std::vector<NodeId> peers(network_.neighbours(node).begin(), network_.neighbours(node).end());
    for (const NodeId peer : peers) {
      if (!std::binary_search(part.begin(), part.end(), peer)) set_link(node, peer, false);
    }
  }
  return true;
}

}  // namespace tacet::sim::detection
