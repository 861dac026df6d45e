#include "tacet/study/termination_sweep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tacet/graph/generators.hpp"
#include "tacet/problem/termination/options.hpp"
#include "tacet/study/analysis.hpp"

namespace tacet::study {
namespace {

std::string command_for(const TerminationSweep& sweep, const std::string& graph, const sim::Trials& trials) {
  return fmt::format(
      "tacet sim termination --algorithm {} --graph {} --initiators {} {} --trials {} --seed {}",
      fmt::join(sweep.algorithms, ","), graph, fmt::join(sweep.initiators, ","), sim::to_options(sweep.setup),
      trials.count, trials.seed);
}

report::Row row_for(const TerminationCell& cell, const std::string& graph,
                    const sim::TerminationSetup& setup) {
  const sim::TerminationResult& result = cell.result;
  report::Row row{{"algorithm", cell.algorithm},   {"graph", graph},
                  {"nodes", cell.nodes},           {"edges", cell.edges},
                  {"initiators", cell.initiators}, {"ids", setup.random_ids ? "random" : "ordered"},
                  {"trials", cell.trials()}};
  add_estimate(row, "basic_messages", estimate(result.basic_messages));
  add_estimate(row, "control_messages", estimate(result.control_messages));
  add_estimate(row, "first_round_messages", estimate(result.first_round_messages));
  add_estimate(row, "waves", estimate(result.waves));
  add_estimate(row, "detection_delay", estimate(result.detection_delay));
  if (setup.slow_basic > 1) row.emplace_back("slow_basic", setup.slow_basic);
  if (setup.routed) add_estimate(row, "hops", estimate(result.control_hops));
  row.emplace_back("false_terminations", result.false_terminations);
  row.emplace_back("undetected", result.undetected);
  for (const sim::FaultOption& fault : sim::fault_options) {
    if (setup.faults.*fault.count > 0)
      row.emplace_back(std::string(fault.name).substr(2), setup.faults.*fault.count);
  }
  if (result.cut_off.count() > 0) row.emplace_back("partitions_reported", result.cut_off.count());
  return row;
}

}  // namespace

graph::Graph generated(const std::string& description) { return graph::generate(description, 1).value(); }

TerminationCells run(const TerminationSweep& sweep, const Options& options, Figure& figure) {
  const bool own = sweep.graph.empty();
  const graph::Graph made = own ? graph::Graph() : generated(sweep.graph);
  const graph::Graph& graph = own ? *options.network.graph : made;
  const sim::Trials trials = options.trials(sweep.trials);
  const std::vector<sim::TerminationAlgorithm> catalogue = sim::termination_algorithms();
  figure.commands.push_back(command_for(sweep, own ? options.network.arguments : sweep.graph, trials));

  TerminationCells cells;
  sim::TerminationSetup setup = sweep.setup;
  for (const std::string& name : sweep.algorithms) {
    const sim::TerminationAlgorithm& algorithm = sim::find_termination_algorithm(name, catalogue);
    for (const NodeId initiators : sweep.initiators) {
      setup.initiators = initiators;
      cells.push_back({name, graph.node_count(), graph.edge_count(), initiators,
                       sim::simulate_termination(algorithm, graph, setup, trials)});
      figure.data.push_back(row_for(cells.back(), own ? options.network.name : sweep.graph, setup));
      if (const auto& failure = cells.back().result.first_failure; failure && !sweep.may_fail) {
        figure.faults.push_back(failure->cause + ": " + figure.commands.back());
      }
    }
  }
  return cells;
}

std::vector<Series> series_by(const std::function<double(const TerminationCell&)>& x,
                              const TerminationCells& cells, Measure measure) {
  std::vector<Series> all;
  for (const TerminationCell& cell : cells) {
    auto series =
        std::find_if(all.begin(), all.end(), [&](const Series& one) { return one.name == cell.algorithm; });
    if (series == all.end()) series = all.insert(series, Series{cell.algorithm});
    series->points.push_back({x(cell), estimate(cell.result.*measure)});
  }
  return all;
}

std::vector<Series> by_initiators(const TerminationCells& cells, Measure measure) {
  return series_by(&TerminationCell::initiators, cells, measure);
}

Bars ranking(std::string title, const TerminationCells& cells, Measure measure) {
  Bars bars{.title = std::move(title)};
  for (const TerminationCell& cell : cells)
    bars.bars.push_back({cell.algorithm, estimate(cell.result.*measure)});
  sort_ascending(bars);
  return bars;
}

}  // namespace tacet::study
