#include "tacet/protocol/exclusion/suzuki_kasami.hpp"

#include <algorithm>

#include "tacet/base/error.hpp"
#include "tacet/protocol/exclusion/node_set.hpp"

namespace tacet::exclusion {
namespace {

// The paper's RN[node] or LN[node].
Stamp& number_of(SuzukiKasami::Numbers& numbers, NodeId node) {
  auto place = std::ranges::lower_bound(numbers, node, {}, &Ticket::node);
  if (place == numbers.end() || place->node != node) place = numbers.insert(place, {Stamp{}, node});
  return place->stamp;
}

}  // namespace

std::span<const Algorithm<SuzukiKasami>> SuzukiKasami::variants() {
  static constexpr Algorithm<SuzukiKasami> all[] = {
      {{"suzuki-kasami", "pass a token on request: 0 or N messages", {}},
       [](const Site& site) { return SuzukiKasami(site); }},
  };
  return all;
}

SuzukiKasami::SuzukiKasami(const Site& site) {
  if (site.self == 0) token_ = Token{};
}

// The paper's procedure P1, up to the critical section: RN[i] := RN[i] + 1, and REQUEST to all.
void SuzukiKasami::acquire(const Site& site, Out& out) {
  ensure(!requesting_, "a node has one request at a time");
  requesting_ = true;
  if (token_) return out.grant();
  Stamp& number = number_of(heard_, site.self);
  number = number.next();
  out.send_to_others(site, Request{number});
}

// Procedure P2: RN[j] := max(RN[j], n), and an idle token goes to j if it has yet to be served.
void SuzukiKasami::on(const Site& /*site*/, NodeId from, const Request& request, Out& out) {
  Stamp& newest = number_of(heard_, from);
  newest = std::max(newest, request.number);
  if (!token_ || requesting_) return;
  if (unserved(from, newest)) {
    pass_token(from, out);
  } else {
    out.note("stale request");
  }
}

// LN[i] := RN[i], which P1 does on leaving. Nothing can read LN[i] in between.
void SuzukiKasami::on(const Site& site, NodeId /*from*/, const Token& token, Out& out) {
  ensure(requesting_ && !token_, "the token goes to a node that asked for it");
  token_ = token;
  number_of(token_->served, site.self) = number_of(heard_, site.self);
  out.grant();
}

// The rest of P1: append to Q each node that has yet to be served, and send the token to its head.
void SuzukiKasami::release(const Site& /*site*/, Out& out) {
  ensure(requesting_ && token_, "only the holder releases");
  requesting_ = false;
  std::vector<NodeId>& queue = token_->queue;
  NodeSet queued;
  for (const NodeId node : queue) queued.insert(node);
  for (const auto& [number, node] : heard_) {
    if (unserved(node, number) && !queued.contains(node)) queue.push_back(node);
  }
  if (queue.empty()) return;
  out.note("contention");
  const NodeId next = queue.front();
  queue.erase(queue.begin());
  pass_token(next, out);
}

// RN[j] = LN[j] + 1.
bool SuzukiKasami::unserved(NodeId node, Stamp number) const {
  const auto served = std::ranges::lower_bound(token_->served, node, {}, &Ticket::node);
  return served == token_->served.end() || served->node != node || served->stamp < number;
}

void SuzukiKasami::pass_token(NodeId to, Out& out) {
  out.send(to, std::move(*token_));
  token_.reset();
}

}  // namespace tacet::exclusion
