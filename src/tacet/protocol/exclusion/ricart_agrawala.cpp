#include "tacet/protocol/exclusion/ricart_agrawala.hpp"

#include <algorithm>

#include "tacet/base/error.hpp"
#include "tacet/protocol/exclusion/ticket.hpp"

namespace tacet::exclusion {

std::span<const Algorithm<RicartAgrawala>> RicartAgrawala::variants() {
  static constexpr Algorithm<RicartAgrawala> all[] = {
      {{"ricart-agrawala", "ask every peer: 2(N-1) messages", {}},
       [](const Site&) { return RicartAgrawala(); }},
      {{"ricart-agrawala-implied",
        "silence means yes: N-1 to 3(N-1) messages; unsafe if a message is late",
        {.fifo = true, .bounded_delay = true}},
       [](const Site&) { return RicartAgrawala(Consent::implied); }},
      {{"roucairol-carvalho", "keep a reply until it is asked back: 0 to 2(N-1) messages", {}},
       [](const Site&) { return RicartAgrawala(Consent::kept); }},
  };
  return all;
}

// The paper's first process, which invokes mutual exclusion, up to its WAITFOR.
void RicartAgrawala::acquire(const Site& site, Out& out) {
  ensure(!stamp_, "a node has one request at a time");
  clock_ = clock_.next();
  stamp_ = clock_;
  for (NodeId peer = 0; peer < site.size; ++peer) {
    if (peer != site.self && !kept_.contains(peer)) ask(peer, out);
  }
  if (consent_ == Consent::implied) {
    listening_ = true;
    out.set_timer(2 * site.delay_bound + 1);
  }
  enter_if_agreed(out);
}

// Its process that receives REQUEST. `ahead` is its Defer_it.
void RicartAgrawala::on(const Site& site, NodeId from, const Request& request, Out& out) {
  clock_ = std::max(clock_, request.stamp);
  const bool ahead = inside_ || (stamp_ && Ticket{*stamp_, site.self} < Ticket{request.stamp, from});
  if (ahead) {
    out.note("reply held back");
    deferred_.insert(from);
    if (consent_ == Consent::implied) out.send(from, Defer{});
  } else if (consent_ != Consent::implied) {
    // A waiting node that gives up a kept reply has not yet asked this peer.
    const bool must_ask = stamp_ && kept_.contains(from);
    reply(from, out);
    if (must_ask) ask(from, out);
  }
}

void RicartAgrawala::on(const Site& /*site*/, NodeId from, const Defer& /*defer*/, Out& /*out*/) {
  awaited_.insert(from);
}

// Its process that receives REPLY.
void RicartAgrawala::on(const Site& /*site*/, NodeId from, const Reply& /*reply*/, Out& out) {
  ensure(awaited_.erase(from), "a reply answers a request");
  if (consent_ == Consent::kept) kept_.insert(from);
  enter_if_agreed(out);
}

void RicartAgrawala::on_timer(const Site& /*site*/, Out& out) {
  listening_ = false;
  enter_if_agreed(out);
}

// The rest of the first process.
void RicartAgrawala::release(const Site& /*site*/, Out& out) {
  ensure(inside_, "only the holder releases");
  inside_ = false;
  stamp_.reset();
  deferred_.for_each([&](NodeId peer) { reply(peer, out); });
  deferred_.clear();
}

std::vector<NodeId> RicartAgrawala::queue() const {
  std::vector<NodeId> peers;
  deferred_.for_each([&](NodeId peer) { peers.push_back(peer); });
  return peers;
}

void RicartAgrawala::ask(NodeId peer, Out& out) {
  if (consent_ != Consent::implied) awaited_.insert(peer);
  out.send(peer, Request{*stamp_});
}

void RicartAgrawala::reply(NodeId peer, Out& out) {
  kept_.erase(peer);
  out.send(peer, Reply{});
}

// WAITFOR (Outstanding_Reply_Count = 0).
void RicartAgrawala::enter_if_agreed(Out& out) {
  if (!stamp_ || inside_ || listening_ || !awaited_.empty()) return;
  inside_ = true;
  out.grant();
}

}  // namespace tacet::exclusion
