#pragma once

#include <span>
#include <string>
#include <string_view>

#include "harness.hpp"
#include "tacet/base/error.hpp"

namespace tacet::bench {

// One rank's part in a measurement.
struct Trial {
  Transport& ranks;
  int count;
  std::string algorithm;  // Empty for the default.

  Rank next() const { return (ranks.rank() + 1) % ranks.size(); }
  Rank previous() const { return (ranks.rank() + ranks.size() - 1) % ranks.size(); }
};

// `run` does something `count` times, checks the outcome, and returns the seconds that it took.
struct Call {
  std::string_view name;
  double (*run)(const Trial&);
};

std::span<const Call> detector_calls();
std::span<const Call> mailbox_calls();
std::span<const Call> mutex_calls();

}  // namespace tacet::bench
