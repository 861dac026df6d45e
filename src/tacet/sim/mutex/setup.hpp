#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tacet/protocol/exclusion/contract.hpp"
#include "tacet/sim/delay.hpp"
#include "tacet/sim/lease/faults.hpp"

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

  // The rest is for leased-majority alone. The first `members` nodes vote, and the others only ask; by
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

}  // namespace tacet::sim
