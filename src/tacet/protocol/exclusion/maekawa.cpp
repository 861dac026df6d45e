#include "tacet/protocol/exclusion/maekawa.hpp"

#include <algorithm>
#include <array>

#include "tacet/base/error.hpp"

namespace tacet::exclusion {

std::span<const Algorithm<Maekawa>> Maekawa::variants() {
  static constexpr Algorithm<Maekawa> all[] = {
      {{"maekawa",
        "ask a quorum of Q nodes: 3Q messages, and more under contention",
        {.fifo = true, .quorums = true}},
       [](const Site&) { return Maekawa(); }},
  };
  return all;
}

std::string_view to_text(Maekawa::Answer answer) {
  constexpr std::array<std::string_view, 4> names{"none", "granted", "inquired", "refused"};
  return names.at(static_cast<std::size_t>(answer));
}

// The requester.

void Maekawa::acquire(const Site& site, Out& out) {
  ensure(votes_ == 0 && answers_.empty(), "a node has one request at a time");
  clock_ = clock_.next();
  answers_.assign(site.quorum.size(), Answer::none);
  for (const NodeId arbiter : site.quorum) out.send(arbiter, Request{clock_});
}

void Maekawa::on(const Site& site, NodeId from, const Grant& /*grant*/, Out& out) {
  Answer& answer = answer_of(site, from);
  if (answer == Answer::refused) --refusals_;
  answer = Answer::granted;
  if (++votes_ < site.quorum.size()) return;
  answers_.clear();
  out.grant();
}

// The first FAIL shows that this node cannot win yet, and so settles every INQUIRE that it has left open.
void Maekawa::on(const Site& site, NodeId from, const Fail& /*fail*/, Out& out) {
  answer_of(site, from) = Answer::refused;
  if (refusals_++ > 0) return;
  for (std::size_t i = 0; i < answers_.size(); ++i) {
    if (answers_[i] == Answer::inquired) yield(site.quorum[i], answers_[i], out);
  }
}

// YIELD if some arbiter has refused. Otherwise the answer waits for a FAIL, or for the exit.
void Maekawa::on(const Site& site, NodeId from, const Inquire& /*inquire*/, Out& out) {
  // RELEASE is the answer if this node is inside, or if the INQUIRE is about its previous request.
  if (answers_.empty()) return;
  Answer& answer = answer_of(site, from);
  if (answer != Answer::granted) return;
  answer = Answer::inquired;
  if (refusals_ > 0) yield(from, answer, out);
}

void Maekawa::release(const Site& site, Out& out) {
  ensure(votes_ == site.quorum.size(), "only the holder releases");
  votes_ = 0;
  for (const NodeId arbiter : site.quorum) out.send(arbiter, Release{});
}

Maekawa::Answer& Maekawa::answer_of(const Site& site, NodeId arbiter) {
  const auto found = std::ranges::lower_bound(site.quorum, arbiter);
  ensure(!answers_.empty() && found != site.quorum.end() && *found == arbiter,
         "an arbiter answers a request");
  return answers_[found - site.quorum.begin()];
}

void Maekawa::yield(NodeId arbiter, Answer& answer, Out& out) {
  answer = Answer::refused;
  --votes_;
  ++refusals_;
  out.send(arbiter, Yield{});
}

// The arbiter.

// GRANT if the vote is free, and FAIL if an earlier request has it or waits for it. Otherwise this request is
// the earliest: INQUIRE, unless that has been done for the one that it displaces, which by Sanders' rule gets
// FAIL. Without that, it may keep votes that the new head needs, for ever.
void Maekawa::on(const Site& /*site*/, NodeId from, const Request& request, Out& out) {
  clock_ = std::max(clock_, request.stamp);
  const Ticket ticket{request.stamp, from};
  const bool inquiring = vote_ && !queue_.empty() && queue_.front() < *vote_;
  enqueue(queue_, ticket);
  if (!vote_) {
    vote_for_head(out);
  } else if (*vote_ < ticket || queue_.front() < ticket) {
    out.send(from, Fail{});
  } else if (!inquiring) {
    out.send(vote_->node, Inquire{});
  } else {
    out.note("displacement");
    out.send(queue_[1].node, Fail{});
  }
}

// The request that yields goes back in line, and the earliest gets the vote.
void Maekawa::on(const Site& /*site*/, NodeId from, const Yield& /*yield*/, Out& out) {
  ensure(vote_ && vote_->node == from, "only the node that has the vote yields it");
  enqueue(queue_, *vote_);
  vote_for_head(out);
}

void Maekawa::on(const Site& /*site*/, NodeId from, const Release& /*release*/, Out& out) {
  ensure(vote_ && vote_->node == from, "only the node that has the vote releases it");
  vote_.reset();
  if (!queue_.empty()) vote_for_head(out);
}

std::optional<NodeId> Maekawa::vote() const { return vote_ ? std::optional(vote_->node) : std::nullopt; }

void Maekawa::vote_for_head(Out& out) {
  vote_ = queue_.front();
  queue_.erase(queue_.begin());
  out.send(vote_->node, Grant{});
}

}  // namespace tacet::exclusion
