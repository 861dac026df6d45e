#include "tacet/protocol/termination/vector_counter.hpp"

#include <algorithm>

#include "tacet/base/detail/wire.hpp"
#include "tacet/base/error.hpp"

namespace tacet::termination {
namespace {

std::uint32_t half(std::uint32_t window) { return (window + 1) / 2; }

}  // namespace

std::span<const Algorithm<VectorCounter>> VectorCounter::variants() {
  static constexpr Algorithm<VectorCounter> all[] = {
      {{"vector-counter",
        "counts for each destination, reported up a wide tree on going idle",
        {.size = true}},
       [](const Site& site) { return VectorCounter(site.self, Forest::grove(site.size)); }}};
  return all;
}

VectorCounter::VectorCounter(NodeId self, Forest forest, std::uint32_t window)
    : self_(self),
      forest_(forest),
      window_(window),
      unread_(is_root() ? forest.roots : 1),
      children_(forest.child_count(self)),
      roots_(is_root() ? forest.roots : 0),
      sum_(is_root() ? forest.size : 0) {
  restart();
}

void VectorCounter::restart() {
  passive_ = timer_set_ = done_ = false;
  unreported_.clear();
  totals_.clear();
  reports_ = 0;
  std::fill(unread_.begin(), unread_.end(), 0);
  for (auto* group : {&children_, &roots_}) {
    for (Reporter& other : *group) {
      other.applied = 0;
      other.totals.clear();
      other.early.clear();
    }
  }
  silent_children_ = forest_.child_count(self_);
  silent_roots_ = is_root() ? forest_.roots - 1 : 0;
  nodes_due_to_wake_ = 0;
  if (std::exchange(unbalanced_slots_, 0) > 0) std::fill(sum_.begin(), sum_.end(), 0);
}

void VectorCounter::tally(const Site& /*site*/, NodeId peer, std::uint64_t sent, std::uint64_t received,
                          Out& /*out*/) {
  passive_ = false;
  if (sent > 0) count(peer, static_cast<std::int64_t>(sent));
  if (received > 0) count(self_, -static_cast<std::int64_t>(received));
}

void VectorCounter::idle(const Site& /*site*/, Out& out) {
  passive_ = true;
  advance(out);
}

void VectorCounter::on(const Site& /*site*/, NodeId from, const Report& report, Out& out) {
  if (done_) return;
  Reporter& sender = reporter(from);
  auto& early = sender.early;
  if (report.number != sender.applied) {
    out.note("report overtaken");
    const auto before = [&](const Report& other) { return other.number < report.number; };
    early.insert(std::partition_point(early.begin(), early.end(), before), report);
    return;
  }
  apply(from, report, out);
  for (; !early.empty() && early.front().number == sender.applied; early.erase(early.begin())) {
    apply(from, early.front(), out);
  }
  advance(out);
}

void VectorCounter::on(const Site& /*site*/, NodeId from, Receipt /*receipt*/, Out& out) {
  if (done_) return;
  const NodeId reader = is_root() ? from : 0;
  if (reader >= unread_.size() || unread_[reader] < half(window_))
    wire::throw_malformed("a receipt is not due");
  unread_[reader] -= half(window_);
  advance(out);
}

void VectorCounter::on(const Site& /*site*/, NodeId /*from*/, const Done& done, Out& out) {
  if (!done_) finish(done, out);
}

// Reporting waits for the timer, so that everything that arrives meanwhile goes up in one message.
void VectorCounter::on_timer(const Site& /*site*/, Out& out) {
  timer_set_ = false;
  if (!may_report()) return;
  if (reports_ > 0) out.note("report repeated");
  send_upward(Report{reports_++, unreported_.entries(), tree_totals()}, out);
  unreported_.clear();
  for (NodeId reader = 0; reader < unread_.size(); ++reader) {
    if (!is_root() || reader != self_) ++unread_[reader];
  }
}

VectorCounter::Reporter& VectorCounter::reporter(NodeId node) {
  if (node < roots_.size() && node != self_) return roots_[node];
  if (node >= forest_.size || forest_.parent(node) != self_)
    wire::throw_malformed("a report is off the tree");
  return children_[node - forest_.first_child(self_)];
}

void VectorCounter::apply(NodeId from, const Report& report, Out& out) {
  const bool from_root = forest_.is_root(from);
  for (const auto [slot, change] : report.changes) {
    if (slot >= forest_.size) wire::throw_malformed("a report counts for an unknown node");
    if (from_root) {
      add_to_sum(slot, change);
    } else {
      count(slot, change);
    }
  }
  Reporter& sender = reporter(from);
  sender.totals = report.totals;
  if (sender.applied++ == 0) --(from_root ? silent_roots_ : silent_children_);
  if (sender.applied % half(window_) == 0) out.send(from, Receipt{});
}

void VectorCounter::count(NodeId slot, std::int64_t change) {
  if (is_root()) add_to_sum(slot, change);
  if (!is_root() || forest_.roots > 1) unreported_.add(slot, change);
}

void VectorCounter::add_to_sum(NodeId slot, std::int64_t change) {
  const std::int64_t before = sum_[slot];
  const std::int64_t after = sum_[slot] += change;
  unbalanced_slots_ += (after != 0 ? 1 : 0) - (before != 0 ? 1 : 0);
  if ((before > 0) != (after > 0) && forest_.root_of(slot) == self_) nodes_due_to_wake_ += after > 0 ? 1 : -1;
}

// The verdict: every node has reported, and the sum is the zero vector.
void VectorCounter::advance(Out& out) {
  if (is_root() && passive_ && silent_children_ == 0 && silent_roots_ == 0 && unbalanced_slots_ == 0) {
    decide(out);
  } else if (!timer_set_ && may_report()) {
    timer_set_ = true;
    out.set_timer(0);
  }
}

// Changed totals alone are no news. If the counts already reported could give a verdict, nothing has changed.
bool VectorCounter::has_news() { return reports_ == 0 || !unreported_.entries().empty(); }

// A root that knows of a message for its own tree will have to report again, so it loses nothing by waiting.
bool VectorCounter::may_report() {
  if (nodes_due_to_wake_ > 0) return false;
  if (done_ || !passive_ || silent_children_ > 0 || (is_root() && forest_.roots == 1)) return false;
  return *std::max_element(unread_.begin(), unread_.end()) < window_ && has_news();
}

Totals VectorCounter::tree_totals() const {
  Totals all = totals_;
  for (const Reporter& child : children_) all.merge(child.totals);
  return all;
}

void VectorCounter::decide(Out& out) {
  // Every root combines in the same order, so that all get the same floating-point sums.
  roots_[self_].totals = tree_totals();
  Done done;
  for (const Reporter& root : roots_) done.totals.merge(root.totals);
  // Without news from here, the other roots will reach the verdict from the reports already sent.
  if (has_news()) send_upward(done, out);
  finish(done, out);
}

void VectorCounter::finish(const Done& done, Out& out) {
  done_ = true;
  totals_ = done.totals;
  if (std::exchange(timer_set_, false)) out.cancel_timer();
  forest_.send_to_children(self_, done, out);
  out.announce();
}

void VectorCounter::send_upward(Message message, Out& out) const {
  if (!is_root()) {
    out.send(forest_.parent(self_), std::move(message));
    return;
  }
  // Each root begins with the next, so that they do not all queue at the same one.
  for (NodeId step = 1; step + 1 < forest_.roots; ++step) out.send((self_ + step) % forest_.roots, message);
  if (forest_.roots > 1) out.send((self_ + forest_.roots - 1) % forest_.roots, std::move(message));
}

}  // namespace tacet::termination
