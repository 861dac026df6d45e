#pragma once

#include <cstdint>

#include "tacet/protocol/termination/child_links.hpp"
#include "tacet/protocol/termination/echo_time.hpp"

namespace tacet::termination {

// Mattern's first algorithm as a machine. Three pieces stand around the listing: a
// criterion (below), a restart rule (echo_restart.cpp), and a way to spread the verdict (echo_verdict.cpp).
class EchoTime : public EchoTimeCore, public CountsByTally<EchoTime> {
 public:
  // What a wave measures.
  enum class Criterion : std::uint8_t {
    counter_and_flag,
    // Section 3: a message received in mid-wave is left out of the count instead.
    counter_alone,
    // Section 7: enough where no basic message is ever in transit.
    flag_alone,
  };

  // Who may start again (section 5), so that initiators do not extinguish each other for ever.
  enum class Restart : std::uint8_t {
    // A node that another's wave has reached never starts.
    eliminate,
    // The same, but it may ask the winner to test for it.
    ask,
    // Section 7: the next initiator is elected over the tree of the last wave. The first claim wins.
    elect_on_tree,
    // It sleeps until the winner, having failed, floods a wake-up.
    wake_up,
    // An extinguished initiator rests for a random time, longer after each loss.
    back_off,
  };

  struct Policy {
    Criterion criterion = Criterion::counter_and_flag;
    Restart restart = Restart::eliminate;
    // The verdict takes every link, even where the restart rule would let it follow the winner's tree.
    bool always_flood = false;
  };

  EchoTime() : EchoTime(Policy{}) {}
  explicit EchoTime(Policy policy)
      : criterion_(policy.criterion), restart_(policy.restart), verdict_on_tree_(keeps_tree(policy)) {}
  static std::span<const Algorithm<EchoTime>> variants();

  bool may_start(const Site& /*site*/) const { return !engaged_ && !restrained_ && !informed_; }
  void start(const Site& site, Out& out);

  void on(const Site& site, NodeId from, const Query& query, Out& out) {
    conclude(site, receive(site, from, query, out), out);
  }
  void on(const Site& site, NodeId from, const Echo& echo, Out& out) {
    conclude(site, receive(site, from, echo, out), out);
  }
  void on(const Site& site, NodeId from, const Done& done, Out& out);
  void on(const Site& site, NodeId from, const Ask& ask, Out& out);
  void on(const Site& site, NodeId from, const Grant& grant, Out& out);
  void on(const Site& site, NodeId from, const WakeUp& wake_up, Out& out);
  void on_timer(const Site& site, Out& out);

  void tally(const Site& /*site*/, NodeId /*peer*/, std::uint64_t sent, std::uint64_t received,
             Out& /*out*/) {
    count(static_cast<std::int64_t>(sent), static_cast<std::int64_t>(received));
  }
  void idle(const Site& /*site*/, Out& /*out*/) {}

  WaveView wave() const { return clock_.view(pred_, engaged_); }

  // For the machines that are built on this one. They get each step's outcome, and may overrule it before
  // they pass it to conclude().
  const Wave& clock() const { return clock_; }
  bool informed() const { return informed_; }
  void count(std::int64_t sent, std::int64_t received);
  // Begins a wave newer than any seen here, whatever the restart rule says, and even in mid-wave.
  [[nodiscard]] Outcome initiate(const Site& site, Out& out);
  [[nodiscard]] Outcome initiate_or_ask(const Site& site, Out& out);
  [[nodiscard]] Outcome receive(const Site& site, NodeId from, const Query& query, Out& out);
  [[nodiscard]] Outcome receive(const Site& site, NodeId from, const Echo& echo, Out& out);
  static bool won(Outcome outcome) { return outcome == Outcome::failed || outcome == Outcome::terminated; }
  void conclude(const Site& site, Outcome outcome, Out& out) {
    if (won(outcome)) end_wave(site, outcome, out);
  }

 protected:
  // The restart rule forbids a start.
  bool restrained_ = false;

 private:
  void end_wave(const Site& site, Outcome outcome, Out& out);

  // The restart rules.
  Outcome join(const Site& site, NodeId from, const Query& query, Out& out);
  void restrain(const Site& site, bool extinguished, Out& out);
  void claim(const Site& site, NodeId claimant, Out& out);
  void serve_claim(const Site& site, Out& out);
  void after_failure(const Site& site, Out& out);

  // The verdict.
  static bool keeps_tree(Policy policy);
  void spread_verdict(const Site& site, NodeId from, Out& out);
  void spread_by_flood(const Site& site, NodeId from, Out& out);

  bool informed_ = false;
  ChildLinks children_;
  // Whose request for the next wave came first: this node's, or a child's.
  NodeId claimant_ = no_node;
  std::uint8_t losses_ = 0;

  Criterion criterion_;
  Restart restart_;
  bool verdict_on_tree_;

 public:
  TACET_FIELDS(clock_, pred_, n_, engaged_, s_, accu_, com_, informed_, children_, restrained_, claimant_,
               losses_);
};

// Lines 24 and 25, and then what the criterion changes.
inline void EchoTime::count(std::int64_t sent, std::int64_t received) {
  upon_sending_basic(sent);
  if (received > 0) upon_receiving_basic(received);
  switch (criterion_) {
    case Criterion::counter_and_flag:
      break;
    case Criterion::counter_alone:  // "ACCU <- ACCU + 1" in place of "COM <- true".
      accu_ += received;
      com_ = false;
      break;
    case Criterion::flag_alone:
      s_ = 0;
      break;
  }
  if (!engaged_) disengage();  // Between waves, only S counts.
}

// The winning wave's tree costs n - 1 messages, but serves only where no later wave can replace it: where,
// once a wave has reached every node, nobody begins another without its initiator's consent.
inline bool EchoTime::keeps_tree(Policy policy) {
  return !policy.always_flood && policy.restart != Restart::wake_up && policy.restart != Restart::back_off;
}

}  // namespace tacet::termination
