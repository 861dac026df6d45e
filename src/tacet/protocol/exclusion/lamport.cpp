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

// Rule 1.
void Lamport::acquire(const Site& site, Out& out) {
  ensure(!waiting_, "a node has one request at a time");
  clock_ = clock_.next();
  enqueue(queue_, {clock_, site.self});
  waiting_ = true;
  awaited_ = site.size - 1;
  out.send_to_others(site, Request{clock_});
  enter_if_first(site, out);
}

// Rule 2.
void Lamport::on(const Site& /*site*/, NodeId from, const Request& request, Out& out) {
  clock_ = std::max(clock_, request.stamp);
  if (waiting_) out.note("contention");
  enqueue(queue_, {request.stamp, from});
  out.send(from, Reply{});
}

void Lamport::on(const Site& site, NodeId /*from*/, const Reply& /*reply*/, Out& out) {
  ensure(awaited_ > 0, "a reply answers a request");
  --awaited_;
  enter_if_first(site, out);
}

// Rule 3.
void Lamport::release(const Site& site, Out& out) {
  ensure(!waiting_, "only the holder releases");
  dequeue(site.self);
  out.send_to_others(site, Release{});
}

// Rule 4.
void Lamport::on(const Site& site, NodeId from, const Release& /*release*/, Out& out) {
  dequeue(from);
  enter_if_first(site, out);
}

void Lamport::dequeue(NodeId node) {
  const auto found = std::ranges::find(queue_, node, &Ticket::node);
  ensure(found != queue_.end(), "a release follows a request");
  queue_.erase(found);
}

// Rule 5. The paper accepts any later message from a peer; here only its reply counts.
void Lamport::enter_if_first(const Site& site, Out& out) {
  if (!waiting_ || awaited_ > 0 || queue_.front().node != site.self) return;
  waiting_ = false;
  out.grant();
}

}  // namespace tacet::exclusion
