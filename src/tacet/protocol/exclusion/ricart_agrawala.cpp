#include "tacet/protocol/exclusion/ricart_agrawala.hpp"

#include <algorithm>

#include "tacet/base/error.hpp"
#include "tacet/protocol/exclusion/ticket.hpp"

namespace tacet::exclusion {

std::span<const Algorithm<RicartAgrawala>> RicartAgrawala::variants() {
  static constexpr Algorithm<RicartAgrawala> all[] = {
      {{"ricart-agrawala", "ask every peer: 2(N-1) messages", {}},
       [](const Site&) { return RicartAgrawala(); }},
  };
  return all;
}

// The paper's process that invokes mutual exclusion.

void RicartAgrawala::acquire(const Site& site, Out& out) {
  choose_sequence_number();
  for (NodeId j = 0; j < site.size; ++j) {
    if (j != site.self) ask(j, out);
  }
  enter_if_agreed(out);
}

void RicartAgrawala::choose_sequence_number() {
  ensure(!stamp_, "a node has one request at a time");
  clock_ = clock_.next();
  stamp_ = clock_;
}

void RicartAgrawala::ask(NodeId j, Out& out) {
  awaited_.insert(j);
  out.send(j, Request{*stamp_});
}

// WAITFOR (Outstanding_Reply_Count = 0).
void RicartAgrawala::enter_if_agreed(Out& out) {
  if (!stamp_ || inside_ || !awaited_.empty()) return;
  inside_ = true;
  out.grant();
}

void RicartAgrawala::release(const Site& /*site*/, Out& out) {
  ensure(inside_, "only the holder releases");
  inside_ = false;
  stamp_.reset();
  deferred_.for_each([&](NodeId j) { out.send(j, Reply{}); });
  deferred_.clear();
}

// Its process that receives REQUEST(k, j).

void RicartAgrawala::on(const Site& site, NodeId j, const Request& request, Out& out) {
  update_highest(request);
  if (defer_it(site, j, request)) {
    defer(j, out);
  } else {
    out.send(j, Reply{});
  }
}

void RicartAgrawala::update_highest(const Request& request) { clock_ = std::max(clock_, request.stamp); }

// Defer_it: this node is requesting, and its sequence number is lower than k, or equal with a lower node.
bool RicartAgrawala::defer_it(const Site& site, NodeId j, const Request& request) const {
  return stamp_ && Ticket{*stamp_, site.self} < Ticket{request.stamp, j};
}

void RicartAgrawala::defer(NodeId j, Out& out) {
  out.note("reply held back");
  deferred_.insert(j);
}

// Its process that receives REPLY.

void RicartAgrawala::on(const Site& /*site*/, NodeId j, const Reply& /*reply*/, Out& out) {
  ensure(awaited_.erase(j), "a reply answers a request");
  enter_if_agreed(out);
}

std::vector<NodeId> RicartAgrawala::queue() const {
  std::vector<NodeId> peers;
  deferred_.for_each([&](NodeId peer) { peers.push_back(peer); });
  return peers;
}

}  // namespace tacet::exclusion
