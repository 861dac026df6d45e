#pragma once

// What a lock is to simulate_mutex(). workload.hpp makes one from an exclusion machine.

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "tacet/machine/detail/any_problem.hpp"
#include "tacet/model/trace.hpp"
#include "tacet/problem/exclusion/accountant.hpp"
#include "tacet/problem/lease/faults.hpp"
#include "tacet/protocol/exclusion/contract.hpp"
#include "tacet/sim/detail/delay.hpp"

namespace tacet::sim {

// For the timed scheduler. Times are in the delay's units.
struct MutexTiming {
  Delay delay{};
  // How long a node stays inside.
  double hold = 1;
  // What an algorithm that needs a bound on delays is told. By default, the true one.
  std::optional<double> delay_bound{};
};

struct MutexSetup {
  NodeId nodes = 4;
  // How many nodes wait or hold at any moment.
  NodeId load = 1;
  // Requests in a trial, over all nodes.
  std::uint64_t entries = 100;
  // Used only by an algorithm that needs quorums.
  std::string quorums = "billiard";
  // By default, links are FIFO only if the algorithm needs that.
  std::optional<bool> fifo{};
  // Without it, Lee's scheduler runs, and a time is a number of its cycles.
  std::optional<MutexTiming> timing{};
  // These need the timed scheduler.
  tacet::Faults fault_counts{};

  // The rest is for leased-majority alone. The first `members` nodes vote, and the others do not; by
  // default as many vote as may.
  std::optional<std::uint32_t> members{};
  // With any, the requests also vary: two names, both modes, several leases, and limits on the wait.
  LeaseFaults faults{};
  // How much faster some clocks run under the fault `drift`. By default, all that the agents allow for.
  std::optional<std::int64_t> drift_ppm{};
};

// The options of `tacet sim mutex` that give this setup, such as "--entries 100 --quorums grid". The nodes
// and the load are left to the caller, who may have lists of them.
std::string to_options(const MutexSetup& setup, const exclusion::Needs& needs);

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
  std::uint64_t changes = 0;
  std::uint64_t faults = 0;
};

// What one trial came to.
struct MutexOutcome {
  // Empty if the trial was sound.
  std::string fault;
  bool stuck = false;
  // A handler threw or crashed.
  bool threw = false;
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
  bool takes_fault_counts = false;
  // Set if it has timers, and so cannot run under Lee's scheduler: the timing to use if the user gives none.
  std::optional<MutexTiming> usual_timing;
  // The setup must outlive the experiment. Throws UsageError if it is short of what the algorithm needs.
  std::function<std::unique_ptr<MutexExperiment>(const MutexSetup&)> prepare;
};

}  // namespace tacet::sim
