// Every termination detector on the same work: on two standard networks, and on the user's own.

#include <fmt/core.h>

#include <algorithm>

#include "tacet/base/detail/names.hpp"
#include "tacet/protocol/termination/catalogue.hpp"
#include "tacet/sim/network.hpp"
#include "tacet/study/analysis.hpp"
#include "tacet/study/experiments.hpp"
#include "tacet/study/termination_sweep.hpp"

namespace tacet::study {
namespace {

using Result = sim::TerminationResult;

std::vector<std::string> all_detectors() { return names_of(termination::catalogue()); }

// Those that any program can run. With one initiator, echo-time's variants all behave as it does.
std::vector<std::string> practical_detectors(bool on_links_only) {
  std::vector<std::string> names;
  termination::for_each_machine([&]<class M>(std::span<const termination::Algorithm<M>> variants) {
    for (const auto& algorithm : std::is_same_v<M, termination::EchoTime> ? variants.first(1) : variants) {
      const termination::Needs& needs = algorithm.info.needs;
      if (!needs.single_source && (needs.links || !on_links_only)) names.emplace_back(algorithm.info.name);
    }
  });
  return names;
}

// The detectors that no other beats on both counts.
std::vector<std::string> undominated(const TerminationCells& cells, Measure cost) {
  std::vector<std::string> names;
  for (const TerminationCell& cell : cells) {
    const auto beats = [&](const TerminationCell& other) {
      return clearly_below(estimate(other.result.detection_delay), estimate(cell.result.detection_delay)) &&
             clearly_below(estimate(other.result.*cost), estimate(cell.result.*cost));
    };
    if (std::none_of(cells.begin(), cells.end(), beats)) names.push_back(cell.algorithm);
  }
  return names;
}

// The quickest of those whose cost is within twice the least.
std::string recommendation(const TerminationCells& cells, Measure cost) {
  const double least = ranking("", cells, cost).bars.front().value.mean;
  TerminationCells thrifty = cells;
  std::erase_if(thrifty, [&](const TerminationCell& cell) { return (cell.result.*cost).mean() > 2 * least; });
  const std::string earliest = ranking("", cells, &Result::detection_delay).bars.front().label;
  const std::string balanced = ranking("", thrifty, &Result::detection_delay).bars.front().label;
  if (earliest == balanced) {
    return fmt::format("Choose {}: it gives the earliest verdict, at no more than twice the least traffic.",
                       earliest);
  }
  return fmt::format(
      "Choose {} for the earliest verdict, or {} for the earliest at no more than twice the least traffic.",
      earliest, balanced);
}

Figure compare(Figure figure, TerminationSweep sweep, const Options& options) {
  sweep.setup.delay = sim::Delay::uniform(0.5, 1.5);
  const TerminationCells cells = run(sweep, options, figure);
  const bool routed = sweep.setup.routed;
  const Measure cost = routed ? &Result::control_hops : &Result::control_messages;
  const Bars delay = ranking("Time from the end of work to the verdict", cells, &Result::detection_delay);
  const Bars traffic =
      ranking(routed ? "Links crossed by control messages and the verdict" : "Control messages", cells, cost);
  figure.panels = {delay, traffic};
  figure.conclusions = {extremes("Delay", delay), extremes("Traffic", traffic),
                        fmt::format("Not beaten on both counts: {}.", listing(undominated(cells, cost)))};
  if (sweep.graph.empty()) figure.conclusions.insert(figure.conclusions.begin(), recommendation(cells, cost));
  return figure;
}

Figure on_a_cluster(const Options& options) {
  return compare(
      {.id = "detectors-cluster",
       .title = "Where any node reaches any other",
       .method = "1,000 basic messages spread over a complete graph of 64 nodes, with delays from 0.5 to "
                 "1.5. For echo-synchronous alone, basic messages take no time."},
      {.algorithms = all_detectors(), .graph = "complete:64", .setup = {.messages = 1000}, .trials = 40},
      options);
}

Figure on_a_mesh(const Options& options) {
  return compare(
      {.id = "detectors-mesh",
       .title = "Where messages must follow links",
       .method = "The same work on a 12 × 12 torus. A control message to a distant node pays for every "
                 "link on a shortest path."},
      {.algorithms = all_detectors(),
       .graph = "torus:12x12",
       .setup = {.messages = 1000, .routed = true},
       .trials = 40},
      options);
}

Figure on_a_long_chain(const Options& options) {
  return compare({.id = "detectors-chain",
                  .title = "Where the work is long and thin",
                  .method = "200 basic messages pass one after another over an 8 × 8 torus, routed as above. "
                            "Most nodes are passive most of the time, so waves and tokens go round often."},
                 {.algorithms = all_detectors(),
                  .graph = "torus:8x8",
                  .setup = {.messages = 200, .fanout = 1, .routed = true},
                  .trials = 40},
                 options);
}

Figure on_own_network(bool routed, const Options& options) {
  const graph::Graph& graph = *options.network.graph;
  // About the same effort, whatever the size.
  const std::uint64_t trials =
      std::clamp<std::uint64_t>(100'000 / (graph.node_count() + graph.edge_count()), 3, 100);
  const bool too_large = routed && !sim::Routes::fit(graph);
  return compare(
      {.id = routed ? "network-links" : "network-cluster",
       .title = routed ? "If control messages must follow its links"
                       : "If control messages may go straight to any node",
       .method = fmt::format(
           "Four basic messages for each node spread along the {} links between the {} nodes of {}, "
           "with delays from 0.5 to 1.5.{}",
           to_text(static_cast<double>(graph.edge_count())), to_text(graph.node_count()),
           options.network.name,
           too_large ? " The network is too large to route over, so only the detectors that keep to its "
                       "links are shown."
                     : "")},
      {.algorithms = practical_detectors(too_large), .setup = {.routed = routed}, .trials = trials}, options);
}

}  // namespace

Experiments detectors_compared() { return {on_a_cluster, on_a_mesh, on_a_long_chain}; }

Experiments own_network() {
  return {std::bind_front(on_own_network, true), std::bind_front(on_own_network, false)};
}

}  // namespace tacet::study
