#include "tacet/sim/termination/simulate.hpp"

#include <fmt/core.h>

#include "tacet/base/detail/names.hpp"
#include "tacet/problem/termination/workload.hpp"

namespace tacet::sim {
namespace {

using detection::Experiment;
using detection::Run;

Experiment prepare(const TerminationAlgorithm& algorithm, const graph::Graph& graph,
                   const TerminationSetup& setup) {
  Experiment experiment{algorithm, graph, settle(setup, algorithm.info, graph)};
  if (experiment.setup.routed) experiment.routes.emplace(graph);
  return experiment;
}

TerminationOutcome run_trial(const Experiment& experiment, detection::RunOptions options) {
  TerminationOutcome undisturbed;
  if (experiment.setup.faults != Faults{}) {
    undisturbed = Run(experiment, {.seed = options.seed}).complete();
    options.undisturbed = &undisturbed;
  }
  return Run(experiment, options).complete();
}

std::string summary_of(const TerminationOutcome& outcome, const graph::Graph& graph) {
  if (!outcome.failure.empty()) return outcome.failure + ".";
  const std::string cost = fmt::format("Waves: {}. Control messages: {}. Basic messages: {}.", outcome.waves,
                                       outcome.control_messages, outcome.basic_messages);
  if (!outcome.leader) return "The network came apart, and there is no verdict. " + cost;
  return fmt::format("The work ends at time {:.4g}, and node {} knows it {:.4g} later. {}",
                     outcome.work_time.value_or(0), node_name(graph, *outcome.leader),
                     outcome.detection_delay.value_or(0), cost);
}

}  // namespace

const TerminationAlgorithm& find_termination_algorithm(std::string_view name,
                                                       std::span<const TerminationAlgorithm> algorithms) {
  return find_named("algorithm", name, algorithms);
}

void TerminationResult::add(std::uint64_t seed, const TerminationOutcome& outcome) {
  const auto observe = [](Summary& summary, auto figure) {
    if (const std::optional known{figure}) summary.add(static_cast<double>(*known));
  };
  observe(basic_messages, outcome.basic_messages);
  observe(control_messages, outcome.control_messages);
  observe(announcements, outcome.announcements);
  observe(control_hops, outcome.control_hops);
  observe(first_round_messages, outcome.first_round_messages);
  observe(waves, outcome.waves);
  observe(work_time, outcome.work_time);
  observe(detection_delay, outcome.detection_delay);
  observe(announcement_delay, outcome.announcement_delay);
  observe(faults_struck, outcome.faults_struck);
  observe(most_basic_in_flight, outcome.most_basic_in_flight);
  observe(snapshots, outcome.snapshots);
  observe(caught_in_transit, outcome.caught_in_transit);
  observe(deadlocked, outcome.deadlocked.size());
  observe(cut_off, outcome.cut_off);
  for (const auto& [kind, count] : outcome.by_type) by_type[kind] += count;
  for (const auto& [what, count] : outcome.notes) notes[what] += count;
  for (const NodeId winner : outcome.winners) ++wins[winner];
  if (outcome.leader) ++verdicts[*outcome.leader];
  if (outcome.failure.empty()) return;
  ++(outcome.false_termination ? false_terminations : outcome.undetected ? undetected : other_failures);
  if (!first_failure) first_failure = {seed, outcome.failure, outcome.threw};
}

TerminationResult simulate_termination(const TerminationAlgorithm& algorithm, const graph::Graph& graph,
                                       const TerminationSetup& setup, const Trials& trials) {
  const Experiment experiment = prepare(algorithm, graph, setup);
  TerminationResult result;
  run_trials(
      trials, [&](std::uint64_t seed) { return run_trial(experiment, {.seed = seed}); },
      [&](std::uint64_t seed, const TerminationOutcome& outcome) { result.add(seed, outcome); });
  return result;
}

TerminationOutcome run_termination(const TerminationAlgorithm& algorithm, const graph::Graph& graph,
                                   const TerminationSetup& setup, std::uint64_t seed, model::Trace* trace) {
  TerminationOutcome outcome =
      run_trial(prepare(algorithm, graph, setup), {.seed = seed, .keep_tree = true, .trace = trace});
  if (trace != nullptr) {
    trace->title = algorithm.info.name;
    trace->outcome = summary_of(outcome, graph);
    trace->fault = !outcome.failure.empty();
    trace->tree = outcome.tree;
  }
  return outcome;
}

}  // namespace tacet::sim
