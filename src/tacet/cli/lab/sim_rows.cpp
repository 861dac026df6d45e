#include "tacet/cli/lab/sim_rows.hpp"

#include <algorithm>

#include "tacet/problem/termination/workload.hpp"

namespace tacet::cli {
namespace {

// Adds the fields `name` and `name`_ci95. Both are null if no trial had the figure.
void add_mean(report::Row& row, const std::string& name, const sim::Summary& summary) {
  row.emplace_back(name, summary.count() > 0 ? report::Value(summary.mean()) : report::Value());
  row.emplace_back(name + "_ci95", summary.ci95());
}

report::Object per_trial(const std::map<std::string_view, std::uint64_t>& totals, std::uint64_t trials) {
  report::Object means;
  for (const auto& [name, total] : totals)
    means.emplace_back(name, static_cast<double>(total) / static_cast<double>(trials));
  return means;
}

std::vector<double> shares(const std::map<NodeId, std::uint64_t>& counts, NodeId nodes) {
  double total = 0;
  for (const auto& [node, count] : counts) total += static_cast<double>(count);
  std::vector<double> shares(nodes);
  for (const auto& [node, count] : counts) {
    if (node < nodes) shares[node] = static_cast<double>(count) / total;
  }
  return shares;
}

}  // namespace

report::Row mutex_row(const sim::MutexAlgorithm& algorithm, const sim::MutexSetup& setup,
                      const sim::MutexResult& result) {
  report::Row row{{"algorithm", algorithm.info.name}, {"nodes", setup.nodes}, {"load", setup.load}};
  add_mean(row, "messages_per_entry", result.messages_per_entry);
  add_mean(row, "waiting_time", result.waiting_time);
  add_mean(row, "handoff_delay", result.handoff_delay);
  add_mean(row, "fairness", result.fairness);
  row.emplace_back("most_overtakes", result.most_overtakes);
  row.emplace_back("violations", result.violations);
  row.emplace_back("deadlocks", result.deadlocks);
  report::Object by_type;
  for (const auto& [kind, summary] : result.by_type) {
    if (summary.max() > 0) by_type.emplace_back(kind, summary.mean());
  }
  row.emplace_back("by_type", std::move(by_type));
  if (setup.faults.any() || setup.fault_counts != Faults{}) row.emplace_back("faults", result.lease.faults);
  if (setup.faults.any()) {
    row.emplace_back("grants", result.lease.grants);
    row.emplace_back("refusals", result.lease.refusals);
    row.emplace_back("lost_leases", result.lease.lost_leases);
    row.emplace_back("adoptions", result.lease.adoptions);
    row.emplace_back("changes", result.lease.changes);
  }
  return row;
}

report::Row termination_row(const sim::TerminationAlgorithm& algorithm, const graph::Graph& graph,
                            const sim::TerminationSetup& setup, const sim::TerminationResult& result) {
  const std::uint64_t trials = result.waves.count();
  report::Row row{{"algorithm", algorithm.info.name},
                  {"nodes", graph.node_count()},
                  {"edges", graph.edge_count()},
                  {"initiators", setup.initiators}};
  add_mean(row, "basic_messages", result.basic_messages);
  add_mean(row, "control_messages", result.control_messages);
  add_mean(row, "waves", result.waves);
  add_mean(row, "detection_delay", result.detection_delay);
  row.emplace_back("false_terminations", result.false_terminations);
  row.emplace_back("undetected", result.undetected);
  row.emplace_back("other_failures", result.other_failures);
  add_mean(row, "announcements", result.announcements);
  add_mean(row, "announcement_delay", result.announcement_delay);
  add_mean(row, "first_round_messages", result.first_round_messages);
  add_mean(row, "work_time", result.work_time);
  add_mean(row, "most_in_flight", result.most_basic_in_flight);
  if (setup.routed) add_mean(row, "hops", result.control_hops);
  if (setup.faults != sim::Faults{}) add_mean(row, "faults", result.faults_struck);
  if (algorithm.info.tolerates.partition) row.emplace_back("partitions_reported", result.cut_off.count());
  if (sim::detection::traits_of(algorithm).takes_snapshots) {
    add_mean(row, "snapshots", result.snapshots);
    add_mean(row, "caught_in_transit", result.caught_in_transit);
  }
  if (sim::detection::traits_of(algorithm).waits_for) add_mean(row, "deadlocked", result.deadlocked);
  const auto leader = std::max_element(result.verdicts.begin(), result.verdicts.end(),
                                       [](const auto& a, const auto& b) { return a.second < b.second; });
  row.emplace_back("leader",
                   leader == result.verdicts.end() ? report::Value() : sim::node_name(graph, leader->first));
  row.emplace_back("by_type", per_trial(result.by_type, trials));
  row.emplace_back("events", per_trial(result.notes, trials));
  return row;
}

report::Table node_rows(const sim::TerminationAlgorithm& algorithm, const graph::Graph& graph,
                        const sim::TerminationResult& result, const sim::TerminationOutcome& shown) {
  NodeId nodes = graph.node_count();
  for (const auto& [child, parent] : shown.tree) nodes = std::max({nodes, child + 1, parent + 1});
  std::vector<report::Value> parents(nodes);
  for (const auto& [child, parent] : shown.tree) parents[child] = sim::node_name(graph, parent);
  const std::vector<double> wins = shares(result.wins, nodes);
  const std::vector<double> verdicts = shares(result.verdicts, nodes);
  report::Table table;
  for (NodeId node = 0; node < nodes; ++node) {
    table.push_back({{"node", sim::node_name(graph, node)},
                     {"leader", shown.leader == node},
                     {"parent", parents[node]},
                     {"share_of_wins", wins[node]},
                     {"share_of_verdicts", verdicts[node]}});
    if (sim::detection::traits_of(algorithm).waits_for) {
      table.back().emplace_back("deadlocked",
                                std::binary_search(shown.deadlocked.begin(), shown.deadlocked.end(), node));
    }
  }
  return table;
}

void add_stated_fields(report::Row& row, const sim::StatedSetup& setup, const sim::Trials& trials,
                       const sim::StatedResult& result) {
  row.emplace_back("trials", trials.count);
  row.emplace_back("violations", result.violations);
  row.emplace_back("stuck", result.stuck);
  row.emplace_back("endless", result.endless);
  add_mean(row, "messages", result.messages);
  add_mean(row, "inputs", result.inputs);
  add_mean(row, "time", result.time);
  if (setup.faults != Faults{}) add_mean(row, "faults", result.faults_struck);
  row.emplace_back("sometimes", report::Object(result.sometimes.begin(), result.sometimes.end()));
  row.emplace_back("by_type", per_trial(result.by_type, result.messages.count()));
  row.emplace_back("events", per_trial(result.notes, result.messages.count()));
}

}  // namespace tacet::cli
