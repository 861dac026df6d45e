#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "tacet/protocol/termination/wave.hpp"

namespace tacet::termination {

// Mattern's second algorithm (section 6; wave.hpp names the paper, and what it needs): a higher wave waits
// for a lower one to retreat, and no wave is cut short. It has the two flags of section 7, and echoes that
// carry the highest wave met.
//
// As printed, a node can join a wave that it has repelled, and then waits for ever on the link where it did
// so. Here a wave is named (round, priority), and a node repels everything below the highest that it knows
// of, engaged or not.
class EchoPriority : public CountsByTally<EchoPriority> {
 public:
  struct Echo {
    static constexpr std::string_view kind = "echo";
    [[no_unique_address]] Wave highest;
    bool stirred = false;
    bool repelled = false;
    std::int64_t sum = 0;
    TACET_FIELDS(sum, stirred, repelled, highest);
  };
  using Message = std::variant<Query, Echo, Done>;
  using Out = termination::Out<Message>;

  static std::span<const Algorithm<EchoPriority>> variants();

  bool may_start(const Site& site) const;
  void start(const Site& site, Out& out);

  void on(const Site& site, NodeId from, const Query& query, Out& out);
  void on(const Site& site, NodeId from, const Echo& echo, Out& out);
  void on(const Site& site, NodeId from, const Done& done, Out& out);

  void tally(const Site& /*site*/, NodeId /*peer*/, std::uint64_t sent, std::uint64_t received,
             Out& /*out*/) {
    s_ += static_cast<std::int64_t>(sent - received);
    com_ = com_ || (received > 0 && engaged_);
  }
  void idle(const Site& /*site*/, Out& /*out*/) {}

  WaveView wave() const { return clock_.view(pred_, engaged_); }

 protected:
  bool at_rest() const;

 private:
  void learn_of(Wave wave, Out& out);
  void repel(NodeId peer, Out& out) const;
  void join_highest(const Site& site, NodeId pred, NodeId heard, Out& out);
  void check_completed(const Site& site, Out& out);
  void complete(const Site& site, Out& out);

  // ENGAGER, while engaged. It outlasts the wave.
  [[no_unique_address]] Wave clock_;
  NodeId pred_ = no_node;
  [[no_unique_address]] Wave highest_;
  // N: the links heard from.
  NodeId n_ = 0;
  std::int64_t s_ = 0;
  std::int64_t accu_ = 0;
  // The senders of deferred queries, all of the highest wave. A query waits here and not in its channel,
  // where on a FIFO link it would block the echo behind it.
  std::vector<NodeId> waiting_;
  // "ENGAGER != 0"
  bool engaged_ = false;
  bool com_ = false;
  bool repelled_ = false;
  bool informed_ = false;

 public:
  TACET_FIELDS(clock_, highest_, pred_, n_, engaged_, s_, accu_, com_, repelled_, waiting_, informed_);
};

}  // namespace tacet::termination
