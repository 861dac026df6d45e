#include "tacet/sim/lease/simulate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tacet/base/error.hpp"
#include "tacet/sim/lease/trial.hpp"

namespace tacet::sim {
namespace {

constexpr NodeId most_nodes = 1000;

constexpr auto message_kinds = []<class... Kinds>(const std::variant<Kinds...>*) {
  return std::array{Kinds::kind...};
}(static_cast<const lease::Message*>(nullptr));

void validate(const LeaseSetup& setup) {
  const MutexSetup& mutex = setup.mutex;
  if (mutex.nodes == 0 || mutex.nodes > most_nodes) {
    throw UsageError(
        fmt::format("leased-majority is simulated on 1 to {} nodes, not {}", most_nodes, mutex.nodes));
  }
  if (setup.members == 0 || setup.members > std::min(mutex.nodes, lease::max_members)) {
    throw UsageError(fmt::format("of {} nodes, 1 to {} can be voting members, not {}", mutex.nodes,
                                 std::min(mutex.nodes, lease::max_members), setup.members));
  }
  if (mutex.load == 0 || mutex.load > mutex.nodes) {
    throw UsageError(fmt::format("with {0} nodes the load is 1 to {0}, not {1}", mutex.nodes, mutex.load));
  }
  if (mutex.entries == 0) throw UsageError("a trial needs at least one entry");
}

void add_sound_trial(MutexResult& result, const LeaseOutcome& outcome, bool has_figures) {
  const auto entries = static_cast<double>(std::max<std::uint64_t>(outcome.counts.grants, 1));
  std::uint64_t messages = 0;
  for (std::size_t kind = 0; kind < message_kinds.size(); ++kind) {
    result.by_type[kind].second.add(static_cast<double>(outcome.messages.at(kind)) / entries);
    messages += outcome.messages.at(kind);
  }
  result.messages += messages;
  result.messages_per_entry.add(static_cast<double>(messages) / entries);
  if (has_figures) result.add_figures(outcome.figures);
}

}  // namespace

LeaseResult simulate_lease(const LeaseSetup& setup, const Trials& trials) {
  validate(setup);
  if (trials.count == 0) throw UsageError("there must be at least one trial");
  LeaseResult result;
  for (const std::string_view kind : message_kinds) result.mutex.by_type.emplace_back(kind, Summary{});
  const auto collect = [&](std::uint64_t seed, const LeaseOutcome& outcome) {
    for (const auto count : {&LeaseCounts::grants, &LeaseCounts::refusals, &LeaseCounts::lost_leases,
                             &LeaseCounts::adoptions, &LeaseCounts::faults}) {
      result.counts.*count += outcome.counts.*count;
    }
    if (outcome.fault.empty()) return add_sound_trial(result.mutex, outcome, !setup.faults.any());
    ++(outcome.stuck ? result.mutex.deadlocks : result.mutex.violations);
    if (!result.mutex.first_failure) result.mutex.first_failure = {seed, outcome.fault};
  };
  run_trials(trials, [&](std::uint64_t seed) { return run_lease_trial(setup, seed, nullptr); }, collect);
  return result;
}

model::Trace trace_lease(const LeaseSetup& setup, std::uint64_t seed) {
  validate(setup);
  model::Trace trace{
      .title = fmt::format("leased-majority on {} nodes at load {}", setup.mutex.nodes, setup.mutex.load),
      .timed = true};
  const LeaseOutcome outcome = run_lease_trial(setup, seed, &trace);
  trace.fault = !outcome.fault.empty();
  trace.outcome =
      trace.fault ? outcome.fault : fmt::format("{} grants, none in conflict", outcome.counts.grants);
  return trace;
}

}  // namespace tacet::sim
