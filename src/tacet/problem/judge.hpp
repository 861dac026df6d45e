#pragma once

// What counts as a fault, from the true global state. The simulator and the checker both ask here.

#include <cstdint>
#include <string_view>

namespace tacet::model {

enum class Fault : std::uint8_t {
  none,
  early_verdict,
  missing_verdict,
  silent_wave,
  left_engaged,
  second_holder,
  deadlock,
  livelock,
};

// Whether something good fails to happen, as opposed to something bad happening.
constexpr bool is_stall(Fault fault) {
  return fault != Fault::none && fault != Fault::early_verdict && fault != Fault::second_holder;
}

constexpr std::string_view to_text(Fault fault) {
  switch (fault) {
    case Fault::early_verdict:
      return "termination was announced while work remained";
    case Fault::missing_verdict:
      return "the work is done, but a node never learns it";
    case Fault::silent_wave:
      return "a wave begun after termination won, and announced nothing";
    case Fault::left_engaged:
      return "a node is still engaged in a wave, and no message is on its way";
    case Fault::second_holder:
      return "two nodes hold the lock";
    case Fault::deadlock:
      return "a node waits, and nothing more can happen";
    case Fault::livelock:
      return "messages go on and on, and no node enters";
    case Fault::none:
      break;
  }
  return "no fault";
}

struct TerminationTruth {
  std::uint64_t nodes = 0;
  std::uint64_t active = 0;
  std::uint64_t basic_in_flight = 0;
  // Nodes that have announced termination.
  std::uint64_t informed = 0;
  // Nodes that wait for a wave to come back.
  std::uint64_t engaged = 0;

  constexpr bool terminated() const { return active == 0 && basic_in_flight == 0; }
  // Holds after every step.
  constexpr Fault judge_step() const {
    return informed > 0 && !terminated() ? Fault::early_verdict : Fault::none;
  }
  // Holds when a wave wins, of its initiator after that step.
  static constexpr Fault judge_win(bool begun_after_termination, bool knows_verdict) {
    return begun_after_termination && !knows_verdict ? Fault::silent_wave : Fault::none;
  }
  // Holds whenever no node is active, no message is in flight and no timer is set.
  constexpr Fault judge_quiet() const { return engaged > 0 ? Fault::left_engaged : Fault::none; }
  // Holds once nothing more can happen.
  constexpr Fault judge_end() const { return informed < nodes ? Fault::missing_verdict : judge_quiet(); }
};

struct ExclusionTruth {
  std::uint64_t holders = 0;
  std::uint64_t waiting = 0;

  constexpr Fault judge_step() const { return holders > 1 ? Fault::second_holder : Fault::none; }
  constexpr Fault judge_end() const { return waiting > 0 ? Fault::deadlock : Fault::none; }
};

}  // namespace tacet::model
