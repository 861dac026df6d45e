#include "tacet/sim/mutex/setup.hpp"

#include <fmt/core.h>

namespace tacet::sim {

std::string to_options(const MutexSetup& setup, const exclusion::Needs& needs) {
  std::string text = fmt::format("--entries {}", setup.entries);
  if (needs.quorums) text += " --quorums " + setup.quorums;
  if (setup.fifo) text += *setup.fifo ? " --links fifo" : " --links unordered";
  if (setup.timing) {
    text += fmt::format(" --delay {} --hold {}", setup.timing->delay.text(), setup.timing->hold);
    if (setup.timing->delay_bound) text += fmt::format(" --delay-bound {}", *setup.timing->delay_bound);
  }
  if (setup.members) text += fmt::format(" --members {}", *setup.members);
  if (setup.faults.any()) text += " --faults " + setup.faults.text();
  return text;
}

}  // namespace tacet::sim
