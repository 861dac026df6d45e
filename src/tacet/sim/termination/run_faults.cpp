// The faults of Mattern's section 7. protocol/termination/contract.hpp says how a machine hears of each.

#include <algorithm>

#include "tacet/sim/termination/run.hpp"

namespace tacet::sim::detection {
namespace {

// A fault with a condition tries this many random victims. A tree, say, has no link that may fail.
constexpr int attempts = 16;

bool is_message(const Event& event) {
  return event.kind == Event::Kind::control || event.kind == Event::Kind::basic;
}

}  // namespace

void Run::schedule_faults(const TerminationOutcome& undisturbed) {
  const auto schedule = [&](FaultKind kind, std::uint32_t count, double window) {
    for (; count > 0; --count) {
      const Ticks at = fault_random_.between(0, setup_.delay.to_ticks(window));
      transit_.schedule(at, Event::Kind::fault, 0, static_cast<std::uint32_t>(kind));
    }
  };
  const Faults& wanted = setup_.faults;
  schedule(FaultKind::lost_basic, wanted.lost_basic, undisturbed.work_time.value_or(0));
  for (const auto& [kind, count] : {std::pair(FaultKind::lost_control, wanted.lost_control),
                                    {FaultKind::failed_link, wanted.failed_links},
                                    {FaultKind::new_link, wanted.new_links},
                                    {FaultKind::join, wanted.joins},
                                    {FaultKind::leave, wanted.leaves},
                                    {FaultKind::crash, wanted.crashes},
                                    {FaultKind::partition, wanted.partitions}}) {
    schedule(kind, count, undisturbed.end_time);
  }
}

void Run::strike(FaultKind kind) {
  if (try_fault(kind)) {
    ++outcome_.faults_struck;
    work_changed();
    return;
  }
  // No message of the kind is in flight, but while work remains there may soon be one.
  if (kind <= FaultKind::lost_basic && !quiet_since_) {
    transit_.schedule(setup_.delay.mean() / 4, Event::Kind::fault, 0, static_cast<std::uint32_t>(kind));
  }
}

bool Run::try_fault(FaultKind kind) {
  const auto repeat = [this](bool (Run::*fault)()) {
    for (int attempt = 0; attempt < attempts; ++attempt) {
      if ((this->*fault)()) return true;
    }
    return false;
  };
  switch (kind) {
    case FaultKind::lost_control:
      return lose_message(Event::Kind::control);
    case FaultKind::lost_basic:
      return lose_message(Event::Kind::basic);
    case FaultKind::failed_link:
      return repeat(&Run::fail_link);
    case FaultKind::new_link:
      return repeat(&Run::add_link);
    case FaultKind::join:
      return join();
    case FaultKind::leave:
      return repeat(&Run::leave);
    case FaultKind::crash:
      return crash();
    case FaultKind::partition:
      break;
  }
  return repeat(&Run::partition);
}

NodeId Run::random_live_node() {
  while (true) {
    const auto node = static_cast<NodeId>(fault_random_.below(network_.size()));
    if (!nodes_[node].gone) return node;
  }
}

void Run::cancel(Event& message) {
  if (recorder_) recorder_->lose(now(), message);
  if (std::exchange(message.kind, Event::Kind::cancelled) == Event::Kind::basic) {
    --truth_.basic_in_flight;
    if (snapshots_) snapshots_->lose(message.read<model::Epoch>(Event::epoch_at));
    work_changed();
  }
}

bool Run::lose_message(Event::Kind kind) {
  std::vector<Event*> in_flight;
  transit_.queue().for_each([&](Event& event) {
    if (event.kind == kind) in_flight.push_back(&event);
  });
  if (in_flight.empty()) return false;
  Event& victim = *in_flight[fault_random_.below(in_flight.size())];
  const NodeId sender = victim.from;
  const NodeId receiver = victim.to;
  cancel(victim);
  const termination::Tolerates& tolerates = experiment_.algorithm.info.tolerates;
  if (kind == Event::Kind::basic ? tolerates.lost_basic : tolerates.lost_control) {
    step(sender, "hears of the loss", kind == Event::Kind::basic ? Call::basic_lost : Call::control_lost,
         receiver);
    start_if_able(sender);
  }
  return true;
}

void Run::tell_of_link(NodeId node, NodeId peer, bool up) {
  if (nodes_[node].gone) return;
  if (recorder_) {
    recorder_->begin(now(), node, (up ? "gains a link to " : "loses its link to ") + recorder_->name(peer));
    recorder_->link_changed(node, peer, up);
  }
  detectors_->call(node, up ? Call::link_up : Call::link_down, peer);
  if (recorder_) recorder_->end(node);
}

void Run::connect(NodeId a, NodeId b) {
  network_.add_link(a, b);
  tell_of_link(a, b, true);
  tell_of_link(b, a, true);
  start_if_able(a);
  start_if_able(b);
}

void Run::disconnect(NodeId a, NodeId b) {
  network_.remove_link(a, b);
  const auto cancel_on_link = [&](Event& event) {
    if (is_message(event) && std::minmax(event.from, event.to) == std::minmax(a, b)) cancel(event);
  };
  inboxes_.for_each(cancel_on_link);
  transit_.queue().for_each(cancel_on_link);
  tell_of_link(a, b, false);
  tell_of_link(b, a, false);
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
  disconnect(node, peer);
  return true;
}

bool Run::add_link() {
  const NodeId a = random_live_node();
  const NodeId b = random_live_node();
  if (a == b || network_.linked(a, b)) return false;
  connect(a, b);
  return true;
}

bool Run::join() {
  const NodeId sponsor = random_live_node();
  const NodeId node = network_.add_node();
  nodes_.emplace_back();
  ++truth_.nodes;
  detectors_->add_nodes();
  step(node, "joins", Call::idle);
  connect(sponsor, node);
  return true;
}

void Run::remove(NodeId node, const char* text) {
  NodeFlags& flags = nodes_[node];
  --truth_.nodes;
  truth_.informed -= flags.informed ? 1 : 0;
  died_active_ += flags.active ? 1 : 0;
  initiator_count_ -= flags.initiator ? 1 : 0;
  flags = {.gone = true};
  if (recorder_) {
    recorder_->begin(now(), node, text);
    recorder_->end(node);
  }
  while (!network_.neighbours(node).empty()) disconnect(node, network_.neighbours(node).back());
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
      if (!std::binary_search(part.begin(), part.end(), peer)) disconnect(node, peer);
    }
  }
  return true;
}

}  // namespace tacet::sim::detection
