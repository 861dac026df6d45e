#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tacet {

// Why a phase has not ended. Each list is in order of rank.
struct StallReport {
  struct Held {
    int rank = 0;
    // Each distinct label of its holds.
    std::vector<std::string> labels;
    bool operator==(const Held&) const = default;
  };
  struct Imbalance {
    int rank = 0;
    std::uint64_t messages = 0;
    bool operator==(const Imbalance&) const = default;
  };

  std::uint64_t phase = 0;
  // Ranks that have work, that sent or received during the survey, or that did not answer it because they
  // are not calling the detector.
  std::vector<int> busy;
  std::vector<Held> held;
  // Ranks that had still not received, by the end of the survey, messages sent to them before it.
  std::vector<Imbalance> short_of_messages;
  // Ranks that counted more as received than was counted as sent to them. Known only if none is busy.
  std::vector<Imbalance> uncounted;
};

// One line, such as "phase 2 has not ended: busy: ranks 1, 4-7; rank 3 is short of 2 messages".
std::string to_text(const StallReport& report);

}  // namespace tacet
