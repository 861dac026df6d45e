// Every exclusion algorithm and every quorum system, side by side.

#include <fmt/core.h>

#include <algorithm>

#include "tacet/base/detail/names.hpp"
#include "tacet/protocol/exclusion/catalogue.hpp"
#include "tacet/protocol/quorum/quorums.hpp"
#include "tacet/study/analysis.hpp"
#include "tacet/study/experiments.hpp"
#include "tacet/study/mutex_sweep.hpp"

namespace tacet::study {
namespace {

MutexSweep up_to_a_thousand(NodeId load) {
  return {.nodes = {10, 30, 100, 300, 1000},
          .loads = {load},
          .trials = 4,
          .timing = sim::MutexTiming{.delay = sim::Delay::uniform(0.5, 1.5)}};
}

Plot messages_by_size(NodeId load) {
  return {{"Nodes, N", true}, {fmt::format("Messages for each entry, at load {}", load), true}};
}

Figure algorithms(const Options& options) {
  Figure figure{.id = "exclusion-algorithms",
                .title = "Every algorithm, up to 1,000 nodes",
                .method =
                    "Messages take from 0.5 to 1.5 units of time, and a node stays inside for 1. A trial has "
                    "100 entries, so at the larger sizes most are a node's first."};
  Plot light = messages_by_size(1);
  Plot heavy = messages_by_size(10);
  Bars waiting{"Time from request to entry, 1,000 nodes at load 1"};
  Bars handoff{"Time from an exit to the next entry, 1,000 nodes at load 10"};
  for (const std::string& name : names_of(exclusion::catalogue())) {
    MutexSweep sweep = up_to_a_thousand(1);
    sweep.algorithm = name;
    const MutexCells alone = run(sweep, options, figure);
    sweep.loads = {10};
    const MutexCells contended = run(sweep, options, figure);
    light.series.push_back(by_nodes(name, alone));
    heavy.series.push_back(by_nodes(name, contended));
    waiting.bars.push_back({name, estimate(alone.back().result.waiting_time)});
    handoff.bars.push_back({name, estimate(contended.back().result.handoff_delay)});
  }
  figure.conclusions = {extremes("Messages with 1,000 nodes at load 10", last_points(heavy)),
                        extremes("Waiting without contention", waiting), extremes("Hand-off", handoff)};
  figure.panels = {light, heavy, waiting, handoff};
  return figure;
}

Figure quorum_systems(const Options& options) {
  Figure figure{.id = "exclusion-quorums",
                .title = "Every quorum system, up to 1,000 nodes",
                .method =
                    "Maekawa over each system, timed as above. A node's load is the number of quorums that "
                    "it serves in."};
  Plot messages = messages_by_size(10);
  Bars busiest{"Load of the busiest node, of 1,000"};
  std::vector<std::string> growth;
  for (const quorum::Kind& kind : quorum::kinds()) {
    MutexSweep sweep = up_to_a_thousand(10);
    sweep.quorums = kind.name;
    messages.series.push_back(by_nodes(sweep.quorums, run(sweep, options, figure)));
    growth.push_back(fmt::format("{:.2f} for {}", growth_exponent(messages.series.back().points), kind.name));
    const std::vector<std::uint32_t> loads = quorum::loads(quorum::build(kind, sweep.nodes.back()));
    const std::uint32_t most = *std::max_element(loads.begin(), loads.end());
    busiest.bars.push_back({sweep.quorums, {static_cast<double>(most)}});
    figure.data.back().emplace_back("busiest_node_load", most);
    figure.commands.push_back(
        fmt::format("tacet quorums --kind {} --nodes {}", kind.name, sweep.nodes.back()));
  }
  figure.conclusions = {extremes("Messages with 1,000 nodes", last_points(messages)),
                        fmt::format("Messages grow as N to the power {}.", listing(growth)),
                        extremes("The busiest node's load", busiest)};
  figure.panels = {messages, busiest};
  return figure;
}

}  // namespace

Experiments exclusion_compared() { return {algorithms, quorum_systems}; }

}  // namespace tacet::study
