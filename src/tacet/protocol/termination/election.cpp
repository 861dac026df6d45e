#include "tacet/protocol/termination/election.hpp"

#include <algorithm>
#include <utility>

namespace tacet::termination {
namespace {

Election::Weight weight_of(NodeId a, NodeId b) { return {std::min(a, b), std::max(a, b)}; }

}  // namespace

// Procedure wakeup: a fragment of one node connects over its lightest link.
void Election::wake(const Site& site, Out& out) {
  if (std::exchange(awake_, true)) return;
  links_.resize(degree(site));
  if (links_.empty()) {
    out.elected = true;
  } else {
    best_via_ = site.neighbours.front();
    change_root(site, out);
  }
}

void Election::receive(const Site& site, NodeId from, const Message& message, Out& out) {
  wake(site, out);
  if (!handle(site, from, message, out)) {
    waiting_.emplace_back(from, message);
    return;
  }
  // Any step may be the one that a waiting message needs.
  const auto handled = [&](const auto& entry) { return handle(site, entry.first, entry.second, out); };
  while (std::erase_if(waiting_, handled) > 0) {
  }
}

bool Election::handle(const Site& site, NodeId from, const Message& message, Out& out) {
  return std::visit([&](const auto& held) { return on(site, from, held, out); }, message);
}

// A lower fragment is absorbed. An equal one waits until this one has chosen the same link.
bool Election::on(const Site& site, NodeId from, const Connect& connect, Out& out) {
  if (connect.level < level_) {
    link(site, from) = Link::branch;
    out.send(from, Initiate{level_, fragment_, finding_});
    if (finding_) ++reports_due_;
    return true;
  }
  if (link(site, from) == Link::untried) return false;
  out.note("merger");
  out.send(from, Initiate{static_cast<std::uint8_t>(level_ + 1), weight_of(site.self, from), true});
  return true;
}

bool Election::on(const Site& site, NodeId from, const Initiate& initiate, Out& out) {
  level_ = initiate.level;
  fragment_ = initiate.fragment;
  finding_ = initiate.finding;
  towards_core_ = from;
  best_via_ = no_node;
  best_ = {};
  for (std::size_t index = 0; index < links_.size(); ++index) {
    if (links_[index] != Link::branch || site.neighbours[index] == from) continue;
    out.send(site.neighbours[index], initiate);
    if (finding_) ++reports_due_;
  }
  if (finding_) test_next_link(site, out);
  return true;
}

// Procedure test.
void Election::test_next_link(const Site& site, Out& out) {
  while (first_untried_ < links_.size() && links_[first_untried_] != Link::untried) ++first_untried_;
  if (first_untried_ < links_.size()) {
    testing_ = site.neighbours[first_untried_];
    out.send(testing_, Test{level_, fragment_});
  } else {
    testing_ = no_node;
    report_if_ready(out);
  }
}

// A node below the tester's level may be in its fragment without knowing it yet.
bool Election::on(const Site& site, NodeId from, const Test& test, Out& out) {
  if (test.level > level_) return false;
  if (test.fragment != fragment_) {
    out.send(from, Accept{});
  } else if (testing_ == from) {  // The two tests have crossed, and each serves as the other's answer.
    on(site, from, Reject{}, out);
  } else {
    if (link(site, from) == Link::untried) link(site, from) = Link::rejected;
    out.send(from, Reject{});
  }
  return true;
}

bool Election::on(const Site& site, NodeId from, const Accept& /*accept*/, Out& out) {
  testing_ = no_node;
  consider(from, weight_of(site.self, from));
  report_if_ready(out);
  return true;
}

bool Election::on(const Site& site, NodeId from, const Reject& /*reject*/, Out& out) {
  if (link(site, from) == Link::untried) link(site, from) = Link::rejected;
  test_next_link(site, out);
  return true;
}

void Election::consider(NodeId via, Weight weight) {
  if (weight >= best_) return;
  best_ = weight;
  best_via_ = via;
}

// Procedure report.
void Election::report_if_ready(Out& out) {
  if (reports_due_ > 0 || testing_ != no_node) return;
  finding_ = false;
  out.send(towards_core_, Report{best_});
}

// The two ends of the core report to each other, and the one with the lighter link acts.
bool Election::on(const Site& site, NodeId from, const Report& report, Out& out) {
  if (from != towards_core_) {
    --reports_due_;
    consider(from, report.best);
    report_if_ready(out);
  } else if (finding_) {
    return false;
  } else if (report.best > best_) {
    change_root(site, out);
  } else if (report.best == Weight{}) {
    out.elected = site.self > from;
  }
  return true;
}

bool Election::on(const Site& site, NodeId /*from*/, const ChangeRoot& /*change*/, Out& out) {
  change_root(site, out);
  return true;
}

// Procedure change-root.
void Election::change_root(const Site& site, Out& out) {
  if (std::exchange(link(site, best_via_), Link::branch) == Link::branch) {
    out.send(best_via_, ChangeRoot{});
  } else {
    out.send(best_via_, Connect{level_});
  }
}

}  // namespace tacet::termination
