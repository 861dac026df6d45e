#include "tacet/problem/termination/options.hpp"

#include <fmt/core.h>

namespace tacet::sim {

std::string to_options(const TerminationSetup& setup) {
  const TerminationSetup usual;
  std::string text =
      fmt::format("--workload {}", workload_names.at(static_cast<std::size_t>(setup.workload)));
  const auto add = [&](const char* option, const auto& value, const auto& unless) {
    if (value != unless) text += fmt::format(" {} {}", option, value);
  };
  if (setup.messages) text += fmt::format(" --messages {}", *setup.messages);
  add("--sources", setup.sources, usual.sources);
  add("--fanout", setup.fanout, usual.fanout);
  if (setup.work) text += fmt::format(" --work {}", *setup.work);
  if (setup.bypass_links) text += " --bypass-links";
  if (setup.start_at.empty()) add("--initiators", setup.initiators, usual.initiators);
  add("--stagger", setup.stagger, usual.stagger);
  if (setup.random_ids) text += " --ids random";
  add("--delay", setup.delay.text(), usual.delay.text());
  add("--slow-basic", setup.slow_basic, usual.slow_basic);
  if (setup.fifo) text += " --links fifo";
  if (setup.routed) text += " --routed";
  for (const FaultOption& fault : fault_options) add(fault.name, setup.faults.*fault.count, 0U);
  return text;
}

}  // namespace tacet::sim
