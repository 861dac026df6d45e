#include <fmt/core.h>

#include <algorithm>

#include "tacet/base/error.hpp"
#include "tacet/protocol/termination/runnable.hpp"
#include "tacet/sim/termination/simulate.hpp"

namespace tacet::sim {
namespace {

constexpr std::uint64_t most_messages = 1'000'000'000'000;
constexpr std::uint32_t most_faults = 10'000;
// Waves repeat for as long as a node works, so the cost of a run grows with this ratio.
constexpr double most_delays_of_work = 1e6;

void check_range(const char* what, std::uint64_t value, std::uint64_t least, std::uint64_t most) {
  if (value < least || value > most) {
    throw UsageError(fmt::format("the number of {} must be from {} to {}, not {}", what, least, most, value));
  }
}

void check_faults(const TerminationSetup& setup, const Info& info) {
  const auto check = [&](const char* what, std::uint32_t count, bool tolerated, const char* instead) {
    check_range(what, count, 0, most_faults);
    if (count > 0 && !tolerated)
      throw UsageError(fmt::format("{} does not allow for {}; {} does", info.name, what, instead));
  };
  const Faults& faults = setup.faults;
  check_range("lost control messages", faults.lost_control, 0, most_faults);
  check_range("lost basic messages", faults.lost_basic, 0, most_faults);
  check("failed links", faults.failed_links, info.tolerates.failed_links, "echo-dynamic");
  check("nodes that leave", faults.leaves, info.tolerates.failed_links, "echo-dynamic");
  check("new links", faults.new_links, info.tolerates.new_links, "echo-dynamic");
  check("nodes that join", faults.joins, info.tolerates.new_links, "echo-dynamic");
  check("crashes", faults.crashes, info.tolerates.partition, "echo-census");
  check("partitions", faults.partitions, info.tolerates.partition, "echo-census");
  if (setup.bypass_links && (setup.workload != Workload::diffusion || faults != Faults{})) {
    throw UsageError("basic messages can bypass the links only in the diffusion workload, without faults");
  }
}

}  // namespace

std::string_view automatic_algorithm(const Faults& faults) {
  if (faults.crashes > 0 || faults.partitions > 0) return "echo-census";
  return faults == Faults{} ? termination::default_detector : "echo-dynamic";
}

TerminationSetup settle(TerminationSetup setup, const Info& info, const graph::Graph& graph) {
  const NodeId nodes = graph.node_count();
  check_range("nodes", nodes, 1, graph::max_nodes);
  std::sort(setup.start_at.begin(), setup.start_at.end());
  setup.start_at.erase(std::unique(setup.start_at.begin(), setup.start_at.end()), setup.start_at.end());
  if (!setup.start_at.empty()) {
    ensure(setup.start_at.back() < nodes, "initiators are nodes of the graph");
    setup.initiators = static_cast<NodeId>(setup.start_at.size());
  }
  check_range("initiators", setup.initiators, 1, nodes);
  check_range("sources", setup.sources, 1, nodes);
  check_range("messages that a node sends at once", setup.fanout, 1, graph::max_nodes);
  check_range("delays that a basic message takes", setup.slow_basic, 1, 10'000);
  setup.messages = setup.messages.value_or(std::uint64_t{4} * nodes);
  check_range("basic messages", *setup.messages, 0, most_messages);
  const double mean_delay = setup.delay.to_units(setup.delay.mean());
  setup.work = setup.work.value_or(mean_delay / 2);
  for (const double time : {*setup.work, setup.stagger}) {
    if (!(time >= 0 && time <= most_delays_of_work * mean_delay)) {
      throw UsageError(fmt::format("a time must be from 0 to a million mean delays, not {}", time));
    }
  }
  check_faults(setup, info);

  setup.fifo = setup.fifo || info.needs.fifo;
  setup.routed = setup.routed && !info.needs.links;
  if (info.needs.single_source) {
    setup.sources = 1;
    // Shortest paths begin at the graph's first node, which must then have id 0.
    setup.random_ids = setup.random_ids && setup.workload != Workload::sssp;
  }
  if (info.needs.single_initiator) {
    setup.initiators = 1;
    setup.start_at.clear();
  }
  return setup;
}

}  // namespace tacet::sim
