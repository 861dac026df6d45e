#include "tacet/protocol/termination/dijkstra_scholten.hpp"

#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::termination {

std::span<const Algorithm<DijkstraScholten>> DijkstraScholten::variants() {
  static constexpr Algorithm<DijkstraScholten> all[] = {
      {{"dijkstra-scholten", "every message is acknowledged; any node may begin with work", {.size = true}},
       [](const Site& site) { return DijkstraScholten(site, Roots::all); }},
      {{"dijkstra-scholten-one-root",
        "every message is acknowledged; only the first node begins with work",
        {.size = true, .single_source = true}},
       [](const Site& site) { return DijkstraScholten(site, Roots::one); }}};
  return all;
}

DijkstraScholten::DijkstraScholten(const Site& site, Roots roots) : forest_(Forest::tree(site.size)) {
  if (roots == Roots::all) {
    parent_ = forest_.parent(site.self);
    deficit_ = forest_.child_count(site.self);
  }
  if (site.self == 0) parent_ = 0;
}

// Every message but the engaging one is acknowledged at once, so the paper's C, the signals owed, is 0 or 1.
void DijkstraScholten::tally(const Site& /*site*/, NodeId peer, std::uint64_t sent, std::uint64_t received,
                             Out& out) {
  if (received > 0 && parent_ == no_node) {
    out.note("engaged by a message");
    parent_ = peer;
    --received;
  }
  if (received > 0) out.send(peer, Ack{received});
  ensure(sent == 0 || parent_ != no_node, "a node that sends is engaged");
  deficit_ += sent;
}

// The paper's invariant, C > 0 or D = 0: the last signal owed goes only when none is awaited.
void DijkstraScholten::idle(const Site& site, Out& out) {
  if (parent_ == no_node || deficit_ > 0) return;
  const NodeId parent = std::exchange(parent_, no_node);
  if (site.self == 0) {
    on(site, site.self, Done{}, out);
  } else {
    out.send(parent, Ack{1});
  }
}

void DijkstraScholten::on(const Site& site, NodeId from, Ack ack, Out& out) {
  if (ack.count > deficit_) {
    throw PeerError("node " + std::to_string(from) + " received messages that were never counted as sent");
  }
  deficit_ -= ack.count;
  idle(site, out);
}

void DijkstraScholten::on(const Site& site, NodeId /*from*/, Done done, Out& out) {
  forest_.send_to_children(site.self, done, out);
  out.announce();
}

}  // namespace tacet::termination
