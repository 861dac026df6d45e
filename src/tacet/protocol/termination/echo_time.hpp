#pragma once

#include <cstdint>

#include "tacet/protocol/termination/echo_time_messages.hpp"

namespace tacet::termination {

// Mattern's first algorithm (sections 3 and 5; wave.hpp names the paper, and what it needs). A wave of
// queries spreads from an initiator, and echoes bring back the number of basic messages sent less those
// received, with a flag for any received in mid-wave. A newer wave extinguishes an older one.
//
// This is the listing alone. It leaves open who starts when, and how the others learn the verdict: EchoTime,
// in echo_time_variants.hpp, adds that and is the machine.
class EchoTimeCore : public EchoTimeMessages {
 public:
  // What a step tells an initiator about its wave: the listing's words in italics.
  enum class Outcome : std::uint8_t { none, extinguished, failed, terminated };

 protected:
  Outcome start_wave(const Site& site, Out& out);
  Outcome upon_query(const Site& site, NodeId p, const Query& query, Out& out);
  Outcome upon_echo(const Site& site, const Echo& echo, Out& out);

  void upon_receiving_basic(std::int64_t messages) {
    s_ -= messages;  // 24
    com_ = true;
  }
  void upon_sending_basic(std::int64_t messages) {
    s_ += messages;  // 25
  }

  // Nothing reads N, ACCU or COM between waves. Left as they are, they would make equal states differ to the
  // checker.
  void disengage() {
    engaged_ = com_ = false;
    n_ = 0;
    accu_ = 0;
  }

  [[no_unique_address]] Wave clock_;  // CLOCK: the newest wave seen.
  NodeId pred_ = no_node;             // PRED: whence it came. The paper's 0, at the initiator, is no_node.
  std::int64_t s_ = 0;                // S: basic messages sent, less those received.
  std::int64_t accu_ = 0;             // ACCU: the sum of the echoes so far.
  NodeId n_ = 0;                      // N: the links heard from.
  bool engaged_ = false;              // "N != |NEIGHBORS|", kept apart because links may come and go.
  bool com_ = false;                  // COM: a basic message was received in mid-wave, here or below.

 private:
  void propagate(const Site& site, Out& out);
  Outcome check_completed(const Site& site, Out& out);
  Outcome complete(Out& out);
};

}  // namespace tacet::termination
