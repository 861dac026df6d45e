#pragma once

#include <cstdint>
#include <vector>

#include "tacet/protocol/termination/contract.hpp"
#include "tacet/protocol/termination/detail/totals.hpp"
#include "tacet/protocol/termination/forest.hpp"
#include "tacet/protocol/termination/sparse_counts.hpp"

namespace tacet::termination {

// The vector counters of Mattern, "Algorithms for Distributed Termination Detection" (1987). There a vector
// tours a ring; here nodes report up a forest whenever they are passive, and there are no waves. It needs the
// number of nodes, and neither FIFO links nor a field in basic messages.
//
// A node counts what it sends in the receiver's slot, and what it receives, negated, in its own. Once every
// node has reported and the sum is zero in every slot, the work is done. For suppose not, and take the first
// message to wake a node after its report: it is counted as sent and not as received, and only a message sent
// after a report, so after an earlier waking, could cancel it.
//
// Reports carry exact differences, and are numbered so that they are applied in order. No node has woken
// since the reports behind a verdict, so the totals that came with them are final too.
class VectorCounter : public CountsByTally<VectorCounter> {
 public:
  // What has changed in a whole tree since its top node last reported.
  struct Report {
    static constexpr std::string_view kind = "report";
    std::uint64_t number = 0;
    std::vector<NodeCount> changes;
    Totals totals;
    TACET_FIELDS(number, changes, totals);
  };
  // Another half window of reports has been applied.
  struct Receipt {
    static constexpr std::string_view kind = "receipt";
  };
  struct Done {
    static constexpr std::string_view kind = "done";
    static constexpr bool announcement = true;
    Totals totals;
    TACET_FIELDS(totals);
  };
  using Message = std::variant<Report, Receipt, Done>;
  using Out = termination::Out<Message>;

  // The most reports that may wait unread at a node that is busy.
  static constexpr std::uint32_t default_window = 32;

  static std::span<const Algorithm<VectorCounter>> variants();

  VectorCounter() = default;
  VectorCounter(NodeId self, Forest forest, std::uint32_t window = default_window);

  static bool may_start(const Site& /*site*/) { return false; }
  static void start(const Site& /*site*/, Out& /*out*/) {}
  void tally(const Site& site, NodeId peer, std::uint64_t sent, std::uint64_t received, Out& out);
  void idle(const Site& site, Out& out);
  // Unlike other detectors, this one also takes control messages and timers while it is active.
  void on(const Site& site, NodeId from, const Report& report, Out& out);
  void on(const Site& site, NodeId from, Receipt receipt, Out& out);
  void on(const Site& site, NodeId from, const Done& done, Out& out);
  void on_timer(const Site& site, Out& out);

  bool is_leaf() const { return children_.empty(); }
  // This node's contributions, and after the verdict those of all nodes.
  Totals& totals() { return totals_; }
  // Returns to the initial state, and keeps the memory.
  void restart();

 private:
  // A child or, at a root, another root.
  struct Reporter {
    std::uint64_t applied = 0;
    Totals totals;
    std::vector<Report> early;  // In order of number.
    TACET_FIELDS(applied, totals, early);
  };

  bool is_root() const { return forest_.is_root(self_); }
  Reporter& reporter(NodeId node);
  void apply(NodeId from, const Report& report, Out& out);
  void count(NodeId slot, std::int64_t change);
  void add_to_sum(NodeId slot, std::int64_t change);
  void advance(Out& out);
  bool has_news();
  bool may_report();
  Totals tree_totals() const;
  void decide(Out& out);
  void finish(const Done& done, Out& out);
  void send_upward(Message message, Out& out) const;

  NodeId self_ = 0;
  Forest forest_;
  std::uint32_t window_ = default_window;

  bool passive_ = false;
  bool timer_set_ = false;
  bool done_ = false;
  SparseCounts unreported_;
  Totals totals_;
  std::uint64_t reports_ = 0;
  std::vector<std::uint32_t> unread_;  // Reports that the parent, or each root, has sent no receipt for.
  std::vector<Reporter> children_;
  NodeId silent_children_ = 0;
  // Only a root has these.
  std::vector<Reporter> roots_;
  NodeId silent_roots_ = 0;
  std::vector<std::int64_t> sum_;
  NodeId unbalanced_slots_ = 0;
  NodeId nodes_due_to_wake_ = 0;  // Those of this tree whose slots are positive.

 public:
  TACET_FIELDS(passive_, timer_set_, done_, unreported_, totals_, reports_, unread_, children_,
               silent_children_, roots_, silent_roots_, sum_, unbalanced_slots_, nodes_due_to_wake_);
};

}  // namespace tacet::termination
