#pragma once

// A setup in the words of `tacet sim termination`.

#include <array>
#include <string>
#include <string_view>

#include "tacet/sim/termination/simulate.hpp"

namespace tacet::sim {

// In the order of Workload.
inline constexpr std::array<std::string_view, 3> workload_names{"none", "diffusion", "sssp"};

struct FaultOption {
  const char* name;
  std::uint32_t Faults::* count;
  const char* help;
};

inline constexpr std::array<FaultOption, 8> fault_options{{
    {"--lose-control", &Faults::lost_control, "Control messages to lose in each trial"},
    {"--lose-basic", &Faults::lost_basic, "Basic messages to lose"},
    {"--fail-links", &Faults::failed_links, "Links to fail, leaving the network connected"},
    {"--new-links", &Faults::new_links, "Links to add"},
    {"--joins", &Faults::joins, "Nodes to join"},
    {"--leaves", &Faults::leaves, "Passive nodes to leave"},
    {"--crashes", &Faults::crashes, "Nodes to die"},
    {"--partitions", &Faults::partitions, "Times to split the network"},
}};

// The options that give this setup, such as "--workload none --initiators 4", without those at their
// defaults. `start_at` is left to the caller, who knows the nodes' names and how to quote them.
std::string to_options(const TerminationSetup& setup);

}  // namespace tacet::sim
