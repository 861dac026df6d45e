#include "tacet/protocol/termination/credit_apart.hpp"

namespace tacet::termination {
namespace {

void relay(Credit::Out& inner, CreditApart::Out& out) {
  for (auto& sent : inner.sends) {
    std::visit([&](auto& message) { out.send(sent.to, std::move(message)); }, sent.message);
  }
  if (inner.terminated) out.announce();
}

}  // namespace

std::span<const Algorithm<CreditApart>> CreditApart::variants() {
  static constexpr Algorithm<CreditApart> all[] = {
      {{"credit-apart", "credit, with the shares sent apart from the messages", {.size = true}},
       [](const Site& site) { return CreditApart(site); }}};
  return all;
}

void CreditApart::tally(const Site& /*site*/, NodeId peer, std::uint64_t sent, std::uint64_t received,
                        Out& /*out*/) {
  if (sent > 0) owed_[peer] += sent;
  if (received > 0) uncovered_[peer] += received;
}

void CreditApart::idle(const Site& site, Out& out) {
  Credit::Out inner;
  take_due_shares(site, inner);
  if (!credit_.has_credit()) {
    if (!owed_.empty()) out.note("share owed");
    return;
  }
  for (const auto& [to, messages] : owed_) out.send(to, Share{messages, credit_.sent(site, to, inner)});
  owed_.clear();
  credit_.idle(site, inner);
  relay(inner, out);
}

void CreditApart::on(const Site& site, NodeId from, const Share& share, Out& out) {
  early_.emplace_back(from, share);
  idle(site, out);
}

void CreditApart::on(const Site& site, NodeId from, const Credit::Return& returned, Out& out) {
  Credit::Out inner;
  credit_.on(site, from, returned, inner);
  relay(inner, out);
}

void CreditApart::on(const Site& site, NodeId from, Done done, Out& out) {
  Credit::Out inner;
  credit_.on(site, from, done, inner);
  relay(inner, out);
}

void CreditApart::take_due_shares(const Site& site, Credit::Out& out) {
  std::erase_if(early_, [&](const std::pair<NodeId, Share>& waiting) {
    const auto& [from, share] = waiting;
    const auto arrived = uncovered_.find(from);
    if (arrived == uncovered_.end() || arrived->second < share.messages) return false;
    arrived->second -= share.messages;
    if (arrived->second == 0) uncovered_.erase(arrived);
    credit_.received(site, from, share.credit, out);
    return true;
  });
}

}  // namespace tacet::termination
