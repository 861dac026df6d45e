// What can go wrong in a Simulation: with messages, links, nodes and disks.

#include <algorithm>

#include "tacet/sim/simulation.hpp"

namespace tacet::sim {
namespace {

// A message on no connection travels only so that a trace can show its loss.
constexpr std::uint16_t no_connection = 1;

bool is_up(std::uint32_t version) { return version % 2 == 0; }

}  // namespace

void Simulation::lose(Pending& message) {
  if (recorder_) recorder_->lose(time(), message.number);
  if (message.kind == Pending::Kind::message) discard(message);
  const Pending lost = message;
  message.kind = Pending::Kind::cancelled;
  workload_.lost(lost);
}

void Simulation::duplicate(const Pending& message, Ticks after) {
  ensure(message.kind == Pending::Kind::message, "only a machine's message is duplicated");
  Pending copy = message;
  nodes_->duplicate(copy);
  after == 0 ? released_.push_back(copy) : queue_.push(now() + after, copy);
}

void Simulation::postpone(Pending& message, Ticks after) {
  const Pending moved = message;
  message.kind = Pending::Kind::cancelled;
  queue_.push(now() + after, moved);
}

// Whether a message that has reached its node is taken now. If not, it is lost or waits.
bool Simulation::survives(const Pending& message) {
  Pending own = message;
  const auto end = ends_.find({message.to, message.from});
  const auto open = static_cast<std::uint16_t>(end == ends_.end() ? 0 : end->second.known);
  const auto separates = [&](const auto& partition) {
    const std::vector<bool>& side = partition.second;
    return std::max(message.from, message.to) < side.size() && side[message.from] != side[message.to];
  };
  if (!is_up(message.connection) || message.connection != open ||
      (noise.loss > 0 && fault_random_.chance(noise.loss))) {
    lose(own);
  } else if (!up(message.to) || std::ranges::any_of(partitions_, separates)) {
    fault_random_.chance(noise.waiting) ? hold(own) : lose(own);
  } else if (noise.lateness > 0 && fault_random_.chance(noise.lateness)) {
    const Ticks late = fault_random_.between(1, noise.longest);
    const bool twice = message.kind == Pending::Kind::message && fault_random_.chance(0.5);
    twice ? duplicate(own, late) : postpone(own, late);
    return twice;
  } else {
    return true;
  }
  return false;
}

std::uint16_t Simulation::connection_for(NodeId from, NodeId to) const {
  const auto found = ends_.find({from, to});
  if (found == ends_.end()) return layout_.unlinked && from != to ? no_connection : 0;
  const End& end = found->second;
  return end.known == end.version && end.blocked_until <= now() ? end.version : no_connection;
}

bool Simulation::linked_at_first(NodeId a, NodeId b) const {
  return !layout_.unlinked && (layout_.graph == nullptr || network_.linked(a, b));
}

bool Simulation::connected(NodeId a, NodeId b) const {
  const auto found = ends_.find({a, b});
  return a != b && (found == ends_.end() ? linked_at_first(a, b) : found->second.connected);
}

Simulation::End& Simulation::end_of(NodeId node, NodeId peer) {
  if (const auto found = ends_.find({node, peer}); found != ends_.end()) return found->second;
  direct_ = false;
  mark(node, relinked, true);
  mark(peer, relinked, true);
  const End first = linked_at_first(node, peer) ? End{} : End{.connected = false, .version = 1, .known = 1};
  return ends_[{node, peer}] = ends_[{peer, node}] = first;
}

void Simulation::connect(NodeId a, NodeId b) {
  if (a == b) return;
  end_of(a, b).connected = end_of(b, a).connected = true;
  relink(a, b, 0);
}

void Simulation::disconnect(NodeId a, NodeId b, Ticks unnoticed) {
  if (a == b) return;
  end_of(a, b).connected = end_of(b, a).connected = false;
  relink(a, b, unnoticed);
}

void Simulation::relink(NodeId a, NodeId b, Ticks unnoticed) {
  End& end = end_of(a, b);
  const bool works = end.connected && (!protocol_.type->handlers.links || (up(a) && up(b)));
  if (works == is_up(end.version)) return;
  const std::uint32_t version = end_of(b, a).version = ++end.version;
  if (!works && unnoticed == 0) {
    for (Pending* message : in_flight()) {
      if (std::minmax(message->from, message->to) == std::minmax(a, b)) lose(*message);
    }
  }
  for (const auto& ends : {std::pair(a, b), std::pair(b, a)}) {
    const auto notice = [=, this] { tell(ends.first, ends.second, version); };
    const bool at_once = !up(ends.first) || (unnoticed == 0 && (marks_[ends.first] & paused) == 0);
    at_once ? notice() : later(unnoticed, ends.first, notice);
  }
}

void Simulation::relink_all(NodeId node, Ticks unnoticed) {
  for (NodeId peer = 0; protocol_.type->handlers.links && peer < size(); ++peer) {
    if (connected(node, peer)) relink(node, peer, unnoticed);
  }
}

// An end that hears of a new connection before the end of the old one is told of both.
void Simulation::tell(NodeId node, NodeId peer, std::uint32_t version) {
  const auto notify = [&](bool linked) {
    if (layout_.graph != nullptr && protocol_.type->handlers.links) {
      network_.set_link(node, peer, linked);
      heads_ = nullptr;
      site_changes_ = true;
    }
    if (!up(node)) return;
    driven(node, {.kind = linked ? Event::Kind::link_up : Event::Kind::link_down, .peer = peer},
           recorder_ ? (linked ? "gains a link to " : "loses its link to ") + recorder_->name(peer) : "");
  };
  End& end = end_of(node, peer);
  if (version <= end.known) return;
  if (is_up(end.known)) notify(false);
  end.known = version;
  if (is_up(version)) notify(true);
}

void Simulation::block(NodeId from, NodeId to, Ticks span) {
  if (from != to) end_of(from, to).blocked_until = now() + span;
}

void Simulation::partition(std::vector<bool> side, Ticks span) {
  partitions_[++partitions_made_] = std::move(side);
  later(span, no_node, [this, number = partitions_made_] {
    partitions_.erase(number);
    for (NodeId node = 0; node < size(); ++node) release(node);
  });
}

void Simulation::halt(NodeId node, std::string_view text) {
  ensure(up(node), "only a node that is up goes down");
  mark(node, down, true);
  begin(node, text);
  end(node);
  for (std::vector<std::uint32_t>& generations : generations_) {
    if (node < generations.size()) ++generations[node];
  }
  if (node < hosts_.size()) {
    hosts_[node].writing.resize(fault_random_.between(0, hosts_[node].writing.size()));
    flush(node);
  }
  nodes_->make(node, node + 1);
  acting_.node = no_node;
}

void Simulation::crash(NodeId node, Ticks unnoticed, std::string_view text) {
  halt(node, text);
  relink_all(node, unnoticed);
}

void Simulation::restart(NodeId node) {
  ensure(!up(node), "only a node that is down restarts");
  mark(node, down, false);
  const std::optional<wire::Bytes> stored = disk(node);
  driven(node, {.kind = Event::Kind::restart, .bytes = stored}, "restarts");
  relink_all(node, 0);
  release(node);
}

void Simulation::pause(NodeId node, Ticks span) {
  host(node).paused_until = std::max(host(node).paused_until, now() + span);
  mark(node, paused, true);
  later(span, no_node, [this, node] {
    if (host(node).paused_until > now()) return;
    mark(node, paused, false);
    release(node);
  });
}

NodeId Simulation::add_node() {
  const NodeId node = network_.add_node();
  marks_.push_back(relinked | (layout_.watch_all ? watched : 0));
  heads_ = nullptr;
  site_changes_ = true;
  if (recorder_) recorder_->add_node();
  nodes_->make(node, node + 1);
  acting_.node = no_node;
  return node;
}

void Simulation::store(NodeId node, wire::Bytes state) {
  Host& at = host(node);
  if (!protocol_.type->handlers.stored) {
    at.disk = std::move(state);
    return;
  }
  at.writing.push_back(std::move(state));
  at.disk_busy_until = std::max(at.disk_busy_until, now()) + next_delay();
  later(at.disk_busy_until - now(), node, [this, node, life = at.life] {
    Host& then = host(node);
    if (then.life != life) return;
    then.disk = std::move(then.writing.front());
    then.writing.erase(then.writing.begin());
    driven(node, {.kind = Event::Kind::stored}, "a write reaches the disk");
  });
}

void Simulation::stall_disk(NodeId node, Ticks span) {
  host(node).disk_busy_until = std::max(host(node).disk_busy_until, now() + span);
}

void Simulation::flush(NodeId node) {
  Host& at = host(node);
  if (!at.writing.empty()) at.disk = std::move(at.writing.back());
  at.writing.clear();
  ++at.life;
}

}  // namespace tacet::sim
