#pragma once

#include <cstdint>
#include <variant>

#include "tacet/protocol/termination/wave.hpp"

namespace tacet::termination {

// Mattern's first algorithm (sections 3 and 5; wave.hpp names the paper, and what it needs). A wave of
// queries spreads from an initiator, and echoes bring back the number of basic messages sent less those
// received, with a flag for any received in mid-wave. A newer wave extinguishes an older one.
class EchoTime : public CountsByTally<EchoTime> {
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
    // No restraint, which can starve.
    at_once,
  };

  struct Policy {
    Criterion criterion = Criterion::counter_and_flag;
    Restart restart = Restart::eliminate;
    // A wave that wins waits for conclude(), and the verdict takes every link, as the tree may break.
    bool supervised = false;
  };

  struct Echo {
    static constexpr std::string_view kind = "echo";
    [[no_unique_address]] Wave wave;
    bool failed = false;
    std::int64_t sum = 0;
    TACET_FIELDS(wave, sum, failed);
  };
  struct Ask {
    static constexpr std::string_view kind = "ask";
    Wave wave;
    TACET_FIELDS(wave);
  };
  struct Grant {
    static constexpr std::string_view kind = "grant";
  };
  struct WakeUp {
    static constexpr std::string_view kind = "wake-up";
    Wave wave;
    TACET_FIELDS(wave);
  };
  using Message = std::variant<Query, Echo, Done, Ask, Grant, WakeUp>;
  using Out = termination::Out<Message>;

  EchoTime() = default;
  explicit EchoTime(Policy policy) : policy_(policy) {}
  static std::span<const Algorithm<EchoTime>> variants();

  bool may_start(const Site& /*site*/) const { return !engaged() && !restrained_ && !informed_; }
  void start(const Site& site, Out& out);

  void on(const Site& site, NodeId from, const Query& query, Out& out);
  void on(const Site& site, NodeId from, const Echo& echo, Out& out);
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

  WaveView wave() const { return clock_.view(pred_, engaged()); }

  // For the variants that are built on this machine.
  const Wave& clock() const { return clock_; }
  bool informed() const { return informed_; }
  void count(std::int64_t sent, std::int64_t received);
  // Begins a wave newer than any seen here, whatever the restart rule says, and even in mid-wave.
  void initiate(const Site& site, Out& out);
  // Carries the wave that engages this node over a link that it has just gained.
  void extend(NodeId peer, Out& out);
  // Ends a wave that has won. Without `trusted` it fails, whatever it measured.
  void conclude(const Site& site, bool trusted, Out& out);

 private:
  bool engaged() const { return missing_ > 0; }
  void join(const Site& site, Wave wave, NodeId pred, Out& out);
  void check_completed(const Site& site, Out& out);
  void complete(const Site& site, Out& out);
  void spread_verdict(const Site& site, NodeId from, Out& out);

  // Once a wave has reached every node, nobody begins another without its initiator's consent.
  bool has_one_winner() const { return policy_.restart <= Restart::elect_on_tree && !policy_.supervised; }

  // The restart rules, in echo_restart.cpp.
  void restrain(const Site& site, Out& out);
  void claim(const Site& site, NodeId claimant, Out& out);
  void serve_claim(const Site& site, Out& out);
  void after_failure(const Site& site, Out& out);

  [[no_unique_address]] Wave clock_;
  NodeId pred_ = no_node;
  // |NEIGHBORS| - N: the links yet to be heard from.
  NodeId missing_ = 0;
  // Bit (i mod 32) is set if neighbour i echoed. The verdict follows these links.
  std::uint32_t children_ = 0;
  std::int64_t s_ = 0;
  std::int64_t accu_ = 0;
  // Whose request for the next wave came first: this node's, or a child's.
  NodeId claimant_ = no_node;
  bool com_ = false;
  bool informed_ = false;
  bool restrained_ = false;
  std::uint8_t losses_ = 0;
  Policy policy_;

 public:
  TACET_FIELDS(clock_, pred_, missing_, s_, accu_, com_, informed_, children_, restrained_, claimant_,
               losses_);
};

// Line 24 and line 25. The flag matters only to a wave that engages this node, since line 7 resets it.
inline void EchoTime::count(std::int64_t sent, std::int64_t received) {
  if (policy_.criterion != Criterion::flag_alone) s_ += sent - received;
  if (received == 0 || !engaged()) return;
  if (policy_.criterion == Criterion::counter_alone) {
    accu_ += received;
  } else {
    com_ = true;
  }
}

}  // namespace tacet::termination
