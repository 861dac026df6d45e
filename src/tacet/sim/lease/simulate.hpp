#pragma once

// `leased-majority` under load, with or without faults.

#include <cstdint>
#include <optional>

#include "tacet/protocol/lease/types.hpp"
#include "tacet/sim/lease/faults.hpp"
#include "tacet/sim/mutex/simulate.hpp"

namespace tacet::sim {

struct LeaseSetup {
  // The scheduler is always the timed one. Delays are uniform from 0.5 to 1.5 by default.
  MutexSetup mutex;
  // The first nodes vote, and the rest only ask.
  std::uint32_t members = 3;
  lease::Guards guards{};
  // With any, the requests also vary: two names, both modes, several leases, and limits on the wait.
  LeaseFaults faults{};
  // How much faster some clocks run under the fault `drift`. By default, all that the agents allow for.
  std::optional<std::int64_t> drift_ppm{};
};

// What happened, so that a pass can be seen not to be empty.
struct LeaseCounts {
  std::uint64_t grants = 0;
  std::uint64_t refusals = 0;
  std::uint64_t lost_leases = 0;
  std::uint64_t adoptions = 0;
  std::uint64_t faults = 0;
};

struct LeaseResult {
  // Under faults it has no waiting times, and an entry is a grant. Messages to oneself are not counted.
  MutexResult mutex;
  LeaseCounts counts;
};

// Throws UsageError for a setup that is impossible or too large.
LeaseResult simulate_lease(const LeaseSetup& setup, const Trials& trials);

// The record of the trial with this seed.
model::Trace trace_lease(const LeaseSetup& setup, std::uint64_t seed);

}  // namespace tacet::sim
