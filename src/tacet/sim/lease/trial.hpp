#pragma once

#include <cstdint>
#include <string>

#include "tacet/model/trace.hpp"
#include "tacet/sim/lease/cluster.hpp"
#include "tacet/sim/lease/simulate.hpp"
#include "tacet/sim/mutex/accountant.hpp"

namespace tacet::sim {

struct LeaseOutcome {
  // Empty if the trial was sound.
  std::string fault;
  bool stuck = false;
  LeaseCluster::Tallies messages{};
  LeaseCounts counts;
  // Only for a trial without faults.
  Accountant::Figures figures;
};

LeaseOutcome run_lease_trial(const LeaseSetup& setup, std::uint64_t seed, model::Trace* trace);

}  // namespace tacet::sim
