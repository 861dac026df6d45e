#pragma once

// What counts as a fault, from the true global state. The simulator and the checker both ask here.

#include <cstdint>
#include <string_view>

namespace tacet::model {

enum class Fault : std::uint8_t { none, early_verdict, missing_verdict, second_holder, deadlock };

constexpr std::string_view to_text(Fault fault) {
  switch (fault) {
    case Fault::early_verdict:
      return "termination was announced while work remained";
    case Fault::missing_verdict:
      return "the work is done, but a node never learns it";
    case Fault::second_holder:
      return "two nodes hold the lock";
    case Fault::deadlock:
      return "a node waits, and nothing more can happen";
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

  constexpr bool terminated() const { return active == 0 && basic_in_flight == 0; }
  // Holds after every step.
  constexpr Fault judge_step() const {
    return informed > 0 && !terminated() ? Fault::early_verdict : Fault::none;
  }
  // Holds once nothing more can happen.
  constexpr Fault judge_end() const { return informed < nodes ? Fault::missing_verdict : Fault::none; }
};

struct ExclusionTruth {
  std::uint64_t holders = 0;
  std::uint64_t waiting = 0;

  constexpr Fault judge_step() const { return holders > 1 ? Fault::second_holder : Fault::none; }
  constexpr Fault judge_end() const { return waiting > 0 ? Fault::deadlock : Fault::none; }
};

}  // namespace tacet::model
