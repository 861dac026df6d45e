#include "tacet/protocol/termination/echo_priority.hpp"

#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::termination {

std::span<const Algorithm<EchoPriority>> EchoPriority::variants() {
  static constexpr Algorithm<EchoPriority> all[] = {
      {{"echo-priority",
        "Mattern's second algorithm, repaired: higher waves repel lower ones",
        {.links = true}},
       [](const Site&) { return EchoPriority(); }},
  };
  return all;
}

// Section 7: no new wave while a higher one is on its way here.
bool EchoPriority::at_rest() const { return !engaged_ && highest_ == clock_ && !informed_; }

// Rounds outrank priorities, so a node that has echoed could beat the wave of a higher node with a new round,
// and be beaten in turn, for ever. So it leaves the next round to the higher node.
bool EchoPriority::may_start(const Site& site) const { return at_rest() && clock_.initiator <= site.self; }

void EchoPriority::start(const Site& site, Out& out) {
  out.begin_wave();
  highest_ = clock_.next(site.self);
  join_highest(site, no_node, 0, out);
}

void EchoPriority::on(const Site& site, NodeId from, const Query& query, Out& out) {
  if (query.wave == clock_) {  // Line 8: a secondary query.
    check_completed(site, out);
  } else if (query.wave < highest_) {  // Line 9.
    repel(from, out);
  } else {
    learn_of(query.wave, out);
    if (engaged_) {
      out.note("collision");
      waiting_.push_back(from);
    } else {  // Lines 1 to 7: a primary query.
      join_highest(site, from, 1, out);
    }
  }
}

void EchoPriority::learn_of(Wave wave, Out& out) {
  if (wave <= highest_) return;
  highest_ = wave;
  for (const NodeId peer : waiting_) repel(peer, out);
  waiting_.clear();
}

void EchoPriority::repel(NodeId peer, Out& out) const {
  out.note("retreat");
  out.send(peer, Echo{.highest = highest_, .repelled = true});
}

// Lines 4 to 6, when `heard` links have already brought this wave's query. A terminal node (lines 1 and 2)
// has then heard from every link. ACCU and COM are clear, since the last wave ended.
void EchoPriority::join_highest(const Site& site, NodeId pred, NodeId heard, Out& out) {
  clock_ = highest_;
  pred_ = pred;
  n_ = heard;
  engaged_ = true;
  flood(site, pred, Query{clock_}, out);
  if (n_ == degree(site)) complete(site, out);
}

// Lines 10 to 12.
void EchoPriority::on(const Site& site, NodeId /*from*/, const Echo& echo, Out& out) {
  accu_ += echo.sum;
  com_ = com_ || echo.stirred;
  repelled_ = repelled_ || echo.repelled;
  learn_of(echo.highest, out);
  check_completed(site, out);
}

// Lines 13 and 14.
void EchoPriority::check_completed(const Site& site, Out& out) {
  ensure(engaged_, "a wave crosses each link once in each direction");
  if (++n_ == degree(site)) complete(site, out);
}

// Lines 15 to 19, and then the queries that were deferred.
void EchoPriority::complete(const Site& site, Out& out) {
  engaged_ = false;
  const Echo result{.highest = highest_,
                    .stirred = std::exchange(com_, false),
                    .repelled = std::exchange(repelled_, false),
                    .sum = std::exchange(accu_, 0) + s_};
  if (pred_ != no_node) {
    out.send(pred_, result);
  } else if (!result.repelled) {
    out.win_wave();
    if (result.sum == 0 && !result.stirred) {
      flood_verdict(site, no_node, informed_, out);
    } else {
      out.note("failed wave");
    }
  }
  if (waiting_.empty()) return;
  const std::vector<NodeId> senders = std::exchange(waiting_, {});
  join_highest(site, senders.front(), static_cast<NodeId>(senders.size()), out);
}

void EchoPriority::on(const Site& site, NodeId from, const Done& /*done*/, Out& out) {
  flood_verdict(site, from, informed_, out);
}

}  // namespace tacet::termination
