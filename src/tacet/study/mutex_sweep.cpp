#include "tacet/study/mutex_sweep.hpp"

#include <fmt/format.h>

#include "tacet/study/analysis.hpp"

namespace tacet::study {
namespace {

std::string counts_text(const std::vector<NodeId>& counts) {
  const bool is_range = counts.size() > 2 && counts.back() - counts.front() + 1 == counts.size();
  return is_range ? fmt::format("{}..{}", counts.front(), counts.back())
                  : fmt::to_string(fmt::join(counts, ","));
}

std::string command_for(const MutexSweep& sweep, const std::string& options, const sim::Trials& trials) {
  return fmt::format("tacet sim mutex --algorithm {} --nodes {} --load {} {} --trials {} --seed {}",
                     sweep.algorithm, counts_text(sweep.nodes), counts_text(sweep.loads), options,
                     trials.count, trials.seed);
}

report::Row row_for(const MutexSweep& sweep, const MutexCell& cell) {
  const sim::MutexResult& result = cell.result;
  report::Row row{{"algorithm", sweep.algorithm},
                  {"quorums", result.mean_quorum_size > 0 ? sweep.quorums : ""},
                  {"quorum_size", result.mean_quorum_size},
                  {"nodes", cell.nodes},
                  {"load", cell.load}};
  if (sweep.timing && sweep.timing->delay_bound) row.emplace_back("delay_bound", *sweep.timing->delay_bound);
  add_estimate(row, "messages_per_entry", cell.messages());
  add_estimate(row, "waiting_time", estimate(result.waiting_time));
  add_estimate(row, "handoff_delay", estimate(result.handoff_delay));
  add_estimate(row, "fairness", estimate(result.fairness));
  row.emplace_back("violations", result.violations);
  row.emplace_back("deadlocks", result.deadlocks);
  for (const auto& [kind, summary] : result.by_type) add_estimate(row, std::string(kind), estimate(summary));
  return row;
}

Series series_of(std::string name, const MutexCells& cells, NodeId MutexCell::* x,
                 const MutexMeasure& measure) {
  Series series{.name = std::move(name)};
  for (const MutexCell& cell : cells) series.points.push_back({static_cast<double>(cell.*x), measure(cell)});
  return series;
}

}  // namespace

Estimate MutexCell::messages() const { return estimate(result.messages_per_entry); }

Estimate MutexCell::messages_of(std::string_view kind) const {
  for (const auto& [name, summary] : result.by_type) {
    if (name == kind) return estimate(summary);
  }
  return {};
}

MutexCells run(const MutexSweep& sweep, const Options& options, Figure& figure) {
  const sim::MutexAlgorithm& algorithm = sim::find_mutex_algorithm(sweep.algorithm);
  const sim::Trials trials = options.trials(sweep.trials);
  sim::MutexSetup setup{.quorums = sweep.quorums, .timing = sweep.timing};
  figure.commands.push_back(command_for(sweep, sim::to_options(setup, algorithm.info.needs), trials));
  MutexCells cells;
  for (const NodeId nodes : sweep.nodes) {
    for (const NodeId load : sweep.loads) {
      setup.nodes = nodes;
      setup.load = load;
      cells.push_back({nodes, load, sim::simulate_mutex(algorithm, setup, trials)});
      figure.data.push_back(row_for(sweep, cells.back()));
      if (const auto& failure = cells.back().result.first_failure; failure && !sweep.may_fail) {
        figure.faults.push_back(failure->cause + ": " + figure.commands.back());
      }
    }
  }
  return cells;
}

Series by_nodes(std::string name, const MutexCells& cells, const MutexMeasure& measure) {
  return series_of(std::move(name), cells, &MutexCell::nodes, measure);
}

Series by_load(std::string name, const MutexCells& cells, const MutexMeasure& measure) {
  return series_of(std::move(name), cells, &MutexCell::load, measure);
}

}  // namespace tacet::study
