#include "tacet/problem/exclusion/simulate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tacet/base/error.hpp"

namespace tacet::sim {
namespace {

std::unique_ptr<MutexExperiment> prepare(const MutexAlgorithm& algorithm, const MutexSetup& setup) {
  const std::string_view name = algorithm.info.name;
  if (setup.nodes == 0 || setup.nodes > algorithm.most_nodes) {
    throw UsageError(
        fmt::format("{} is simulated on 1 to {} nodes, not {}", name, algorithm.most_nodes, setup.nodes));
  }
  if (setup.load == 0 || setup.load > setup.nodes) {
    throw UsageError(
        fmt::format("the load is how many nodes contend at once, so with {0} nodes it is 1 to {0}, not {1}",
                    setup.nodes, setup.load));
  }
  if (setup.entries == 0) throw UsageError("a trial needs at least one entry");
  if (algorithm.usual_timing && !setup.timing) {
    throw UsageError(fmt::format("{} has timers, so it needs the timed scheduler", name));
  }
  if (setup.fault_counts != tacet::Faults{}) {
    if (!algorithm.takes_fault_counts)
      throw UsageError(fmt::format("{} takes --faults, and no counts of faults", name));
    if (!setup.timing) throw UsageError("faults need the timed scheduler");
  }
  return algorithm.prepare(setup);
}

MutexOutcome run(const MutexExperiment& experiment, std::uint64_t seed, model::Trace* trace) {
  try {
    return experiment.run(seed, trace);
  } catch (const BrokenInvariant& error) {
    return {.fault = error.what()};
  }
}

void add_messages(MutexResult& result, const MutexOutcome& outcome) {
  const auto entries = static_cast<double>(std::max<std::uint64_t>(outcome.entries, 1));
  result.by_type.resize(outcome.tallies.size());
  std::uint64_t messages = 0;
  for (std::size_t i = 0; i < outcome.tallies.size(); ++i) {
    const auto& [kind, sent] = outcome.tallies[i];
    result.by_type[i].first = kind;
    result.by_type[i].second.add(static_cast<double>(sent) / entries);
    messages += sent;
  }
  result.messages_per_entry.add(static_cast<double>(messages) / entries);
}

}  // namespace

std::string to_options(const MutexSetup& setup, const exclusion::Needs& needs) {
  std::string text = fmt::format("--entries {}", setup.entries);
  if (needs.quorums) text += " --quorums " + setup.quorums;
  if (setup.fifo) text += *setup.fifo ? " --links fifo" : " --links unordered";
  if (setup.timing) {
    text += fmt::format(" --delay {} --hold {}", setup.timing->delay.text(), setup.timing->hold);
    if (setup.timing->delay_bound) text += fmt::format(" --delay-bound {}", *setup.timing->delay_bound);
  }
  for (const FaultSetting& fault : fault_settings) {
    if (setup.fault_counts.*fault.count > 0)
      text += fmt::format(" --{} {}", fault.name, setup.fault_counts.*fault.count);
  }
  if (setup.members) text += fmt::format(" --members {}", *setup.members);
  if (setup.faults.any()) text += " --faults " + setup.faults.text();
  return text;
}

void MutexResult::add(std::uint64_t seed, const MutexOutcome& outcome) {
  for (const auto count : {&LeaseCounts::grants, &LeaseCounts::refusals, &LeaseCounts::lost_leases,
                           &LeaseCounts::adoptions, &LeaseCounts::changes, &LeaseCounts::faults}) {
    lease.*count += outcome.lease.*count;
  }
  if (!outcome.fault.empty()) {
    ++(outcome.stuck ? deadlocks : violations);
    if (!first_failure) first_failure = {seed, outcome.fault, outcome.threw};
    return;
  }
  add_messages(*this, outcome);
  if (!outcome.figures) return;
  waiting_time.add(outcome.figures->waiting_time);
  if (outcome.figures->handoff_delay) handoff_delay.add(*outcome.figures->handoff_delay);
  fairness.add(outcome.figures->fairness);
  most_overtakes = std::max(most_overtakes, outcome.figures->most_overtakes);
}

MutexResult simulate_mutex(const MutexAlgorithm& algorithm, const MutexSetup& setup, const Trials& trials) {
  const auto experiment = prepare(algorithm, setup);
  MutexResult result{.mean_quorum_size = experiment->mean_quorum_size()};
  run_trials(
      trials, [&](std::uint64_t seed) { return run(*experiment, seed, nullptr); },
      [&](std::uint64_t seed, const MutexOutcome& outcome) { result.add(seed, outcome); });
  return result;
}

model::Trace trace_mutex(const MutexAlgorithm& algorithm, const MutexSetup& setup, std::uint64_t seed) {
  model::Trace trace{
      .title = fmt::format("{} on {} nodes at load {}", algorithm.info.name, setup.nodes, setup.load),
      .timed = true};
  const MutexOutcome outcome = run(*prepare(algorithm, setup), seed, &trace);
  trace.fault = !outcome.fault.empty();
  if (trace.fault) trace.outcome = outcome.fault;
  return trace;
}

}  // namespace tacet::sim
