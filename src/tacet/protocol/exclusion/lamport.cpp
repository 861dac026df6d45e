#include "tacet/protocol/exclusion/lamport.hpp"

#include <algorithm>

#include "tacet/base/error.hpp"

namespace tacet::exclusion {

std::span<const Algorithm<Lamport>> Lamport::variants() {
  static constexpr Algorithm<Lamport> all[] = {
      {{"lamport", "every node keeps the queue: 3(N-1) messages", {.fifo = true}},
       [](const Site&) { return Lamport(); }},
  };
  return all;
}

void Lamport::acquire(const Site& site, Out& out) {
  ensure(!waiting_, "a node has one request at a time");
  clock_ = clock_.next();
  enqueue({clock_, site.self});
  waiting_ = true;
  awaited_ = site.size - 1;
  out.send_to_others(site, Request{clock_});
  enter_if_first(site, out);
}

void Lamport::on(const Site& /*site*/, NodeId from, const Request& request, Out& out) {
  clock_ = std::max(clock_, request.stamp);
  if (waiting_) out.note("contention");
  enqueue({request.stamp, from});
  out.send(from, Reply{});
}

void Lamport::on(const Site& site, NodeId /*from*/, const Reply& /*reply*/, Out& out) {
  ensure(awaited_ > 0, "a reply answers a request");
  --awaited_;
  enter_if_first(site, out);
}

void Lamport::release(const Site& site, Out& out) {
  ensure(!waiting_, "only the holder releases");
  dequeue(site.self);
  out.send_to_others(site, Release{});
}

void Lamport::on(const Site& site, NodeId from, const Release& /*release*/, Out& out) {
  dequeue(from);
  enter_if_first(site, out);
}

void Lamport::enqueue(Ticket ticket) { queue_.insert(std::ranges::upper_bound(queue_, ticket), ticket); }

void Lamport::dequeue(NodeId node) {
  const auto found = std::ranges::find(queue_, node, &Ticket::node);
  ensure(found != queue_.end(), "a release follows a request");
  queue_.erase(found);
}

void Lamport::enter_if_first(const Site& site, Out& out) {
  if (!waiting_ || awaited_ > 0 || queue_.front().node != site.self) return;
  waiting_ = false;
  out.grant();
}

}  // namespace tacet::exclusion
