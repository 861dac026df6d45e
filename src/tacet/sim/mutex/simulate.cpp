#include "tacet/sim/mutex/simulate.hpp"

#include <fmt/core.h>

#include "tacet/base/error.hpp"
#include "tacet/protocol/faulty/quorums.hpp"
#include "tacet/sim/mutex/trial.hpp"

namespace tacet::sim {
namespace {

constexpr NodeId most_nodes = 100'000;

void validate(const exclusion::Info& info, const MutexSetup& setup) {
  if (setup.nodes == 0 || setup.nodes > most_nodes) {
    throw UsageError(fmt::format("a lock is simulated on 1 to {} nodes, not {}", most_nodes, setup.nodes));
  }
  if (setup.load == 0 || setup.load > setup.nodes) {
    throw UsageError(
        fmt::format("the load is how many nodes contend at once, so with {0} nodes it is 1 to {0}, not {1}",
                    setup.nodes, setup.load));
  }
  if (setup.entries == 0) throw UsageError("a trial needs at least one entry");
  if (info.needs.fifo && setup.fifo == false) throw UsageError(fmt::format("{} needs FIFO links", info.name));
  if (info.needs.bounded_delay && !setup.timing) {
    throw UsageError(
        fmt::format("{} needs a bound on delays, which only the timed scheduler has", info.name));
  }
}

struct Outcome {
  // Empty if the trial was sound.
  std::string fault;
  bool stuck = false;
  std::vector<MutexNodes::Tally> tallies;
  Accountant::Figures figures;
};

// What all the trials of one setup share.
class Experiment {
 public:
  Experiment(const MutexAlgorithm& algorithm, const MutexSetup& setup)
      : algorithm_(algorithm), setup_(setup) {
    validate(algorithm.info, setup);
    const exclusion::Needs& needs = algorithm.info.needs;
    const quorum::Kind& kind = quorum::find_kind(setup.quorums, faulty::quorum_kinds());
    if (needs.quorums) quorums_ = quorum::build(kind, setup.nodes);
    for (NodeId node = 0; node < setup.nodes; ++node) {
      exclusion::Site& site = sites_.emplace_back(exclusion::Site{.self = node, .size = setup.nodes});
      if (needs.quorums) site.quorum = quorums_[node];
      if (needs.bounded_delay) site.delay_bound = delay_bound(*setup.timing);
    }
  }

  Outcome run(std::uint64_t seed, model::Trace* trace) const {
    Random random(seed);
    MutexTrial trial(algorithm_.make_nodes(sites_), setup_, trace);
    const bool fifo = setup_.fifo.value_or(algorithm_.info.needs.fifo);
    try {
      if (setup_.timing) {
        run_timed_scheduler(trial, setup_.nodes, fifo, *setup_.timing, random);
      } else {
        run_lee_scheduler(trial, setup_.nodes, fifo, random);
      }
    } catch (const BrokenInvariant& error) {
      return {.fault = error.what()};
    }
    if (trial.fault() != model::Fault::none) {
      return {.fault = std::string(to_text(trial.fault())), .stuck = is_stall(trial.fault())};
    }
    const auto tallies = trial.nodes().tallies();
    return {.tallies = {tallies.begin(), tallies.end()}, .figures = trial.accountant().figures()};
  }

  double mean_quorum_size() const {
    std::size_t members = 0;
    for (const std::vector<NodeId>& quorum : quorums_) members += quorum.size();
    return static_cast<double>(members) / setup_.nodes;
  }

 private:
  static Ticks delay_bound(const MutexTiming& timing) {
    return timing.delay_bound ? timing.delay.to_ticks(*timing.delay_bound) : timing.delay.longest();
  }

  const MutexAlgorithm& algorithm_;
  const MutexSetup& setup_;
  quorum::Quorums quorums_;
  std::vector<exclusion::Site> sites_;
};

void add_sound_trial(MutexResult& result, const Outcome& outcome, double entries) {
  result.by_type.resize(outcome.tallies.size());
  std::uint64_t messages = 0;
  for (std::size_t i = 0; i < outcome.tallies.size(); ++i) {
    const auto& [kind, sent] = outcome.tallies[i];
    result.by_type[i].first = kind;
    result.by_type[i].second.add(static_cast<double>(sent) / entries);
    messages += sent;
  }
  result.messages += messages;
  result.messages_per_entry.add(static_cast<double>(messages) / entries);
  result.add_figures(outcome.figures);
}

}  // namespace

void MutexResult::add_figures(const Accountant::Figures& figures) {
  waiting_time.add(figures.waiting_time);
  if (figures.handoff_delay) handoff_delay.add(*figures.handoff_delay);
  fairness.add(figures.fairness);
  most_overtakes = std::max(most_overtakes, figures.most_overtakes);
}

MutexResult simulate_mutex(const MutexAlgorithm& algorithm, const MutexSetup& setup, const Trials& trials) {
  if (trials.count == 0) throw UsageError("there must be at least one trial");
  const Experiment experiment(algorithm, setup);
  MutexResult result{.mean_quorum_size = experiment.mean_quorum_size()};
  const auto collect = [&](std::uint64_t seed, const Outcome& outcome) {
    if (outcome.fault.empty()) return add_sound_trial(result, outcome, static_cast<double>(setup.entries));
    ++(outcome.stuck ? result.deadlocks : result.violations);
    if (!result.first_failure) result.first_failure = {seed, outcome.fault};
  };
  run_trials(trials, [&](std::uint64_t seed) { return experiment.run(seed, nullptr); }, collect);
  return result;
}

model::Trace trace_mutex(const MutexAlgorithm& algorithm, const MutexSetup& setup, std::uint64_t seed) {
  model::Trace trace{
      .title = fmt::format("{} on {} nodes at load {}", algorithm.info.name, setup.nodes, setup.load),
      .timed = true};
  const Outcome outcome = Experiment(algorithm, setup).run(seed, &trace);
  trace.fault = !outcome.fault.empty();
  trace.outcome =
      trace.fault ? outcome.fault : fmt::format("all {} requests were served, one at a time", setup.entries);
  return trace;
}

}  // namespace tacet::sim
