#pragma once

// What a lock is to simulate_mutex(). nodes.hpp makes one from an exclusion machine, and lease/trial.hpp from
// leased-majority.

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "tacet/model/trace.hpp"
#include "tacet/sim/mutex/accountant.hpp"
#include "tacet/sim/mutex/setup.hpp"

namespace tacet::sim {

struct KindTally {
  std::string_view kind;
  std::uint64_t sent = 0;
};

// What happened to leased-majority, so that a pass under faults can be seen not to be empty.
struct LeaseCounts {
  std::uint64_t grants = 0;
  std::uint64_t refusals = 0;
  std::uint64_t lost_leases = 0;
  std::uint64_t adoptions = 0;
  std::uint64_t faults = 0;
};

// What one trial came to.
struct MutexOutcome {
  // Empty if the trial was sound.
  std::string fault;
  bool stuck = false;
  std::uint64_t entries = 0;
  // One for each kind of message that the algorithm has.
  std::vector<KindTally> tallies;
  // None under faults.
  std::optional<Accountant::Figures> figures;
  LeaseCounts lease;
};

// What all the trials of one setup share.
class MutexExperiment {
 public:
  virtual ~MutexExperiment() = default;

  // Many threads call this at once. `trace` may be null; if not, it gets the outcome of a sound trial too.
  virtual MutexOutcome run(std::uint64_t seed, model::Trace* trace) const = 0;
  virtual double mean_quorum_size() const { return 0; }
};

struct MutexAlgorithm {
  exclusion::Info info;
  NodeId most_nodes = 0;
  // Set if it has timers, and so cannot run under Lee's scheduler: the timing to use if the user gives none.
  std::optional<MutexTiming> usual_timing;
  // The setup must outlive the experiment. Throws UsageError if it is short of what the algorithm needs.
  std::function<std::unique_ptr<MutexExperiment>(const MutexSetup&)> prepare;
};

}  // namespace tacet::sim
