#include "tacet/sim/mutex/nodes.hpp"

#include <fmt/core.h>

#include "tacet/base/error.hpp"
#include "tacet/protocol/faulty/quorums.hpp"
#include "tacet/sim/mutex/trial.hpp"

namespace tacet::sim {
namespace {

Ticks delay_bound(const MutexTiming& timing) {
  return timing.delay_bound ? timing.delay.to_ticks(*timing.delay_bound) : timing.delay.longest();
}

class MachineExperiment final : public MutexExperiment {
 public:
  MachineExperiment(const exclusion::Info& info, MakeNodes make_nodes, const MutexSetup& setup)
      : make_nodes_(std::move(make_nodes)), setup_(setup), fifo_(setup.fifo.value_or(info.needs.fifo)) {
    const exclusion::Needs& needs = info.needs;
    if (setup.members || setup.faults.any()) {
      throw UsageError(
          fmt::format("--faults and --members are for leased-majority; {} survives no fault", info.name));
    }
    if (needs.fifo && !fifo_) throw UsageError(fmt::format("{} needs FIFO links", info.name));
    const quorum::Kind& kind = quorum::find_kind(setup.quorums, faulty::quorum_kinds());
    if (needs.quorums) quorums_ = quorum::build(kind, setup.nodes);
    for (NodeId node = 0; node < setup.nodes; ++node) {
      exclusion::Site& site = sites_.emplace_back(exclusion::Site{.self = node, .size = setup.nodes});
      if (needs.quorums) site.quorum = quorums_[node];
      if (needs.bounded_delay) site.delay_bound = delay_bound(*setup.timing);
    }
  }

  MutexOutcome run(std::uint64_t seed, model::Trace* trace) const override {
    Random random(seed);
    MutexTrial trial(make_nodes_(sites_), setup_, trace);
    if (setup_.timing) {
      run_timed_scheduler(trial, setup_.nodes, fifo_, *setup_.timing, random);
    } else {
      run_lee_scheduler(trial, setup_.nodes, fifo_, random);
    }
    if (trial.fault() != model::Fault::none) {
      return {.fault = std::string(to_text(trial.fault())), .stuck = is_stall(trial.fault())};
    }
    if (trace != nullptr)
      trace->outcome = fmt::format("all {} requests were served, one at a time", setup_.entries);
    const auto tallies = trial.nodes().tallies();
    return {.entries = setup_.entries,
            .tallies = {tallies.begin(), tallies.end()},
            .figures = trial.accountant().figures()};
  }

  double mean_quorum_size() const override {
    std::size_t members = 0;
    for (const std::vector<NodeId>& quorum : quorums_) members += quorum.size();
    return static_cast<double>(members) / setup_.nodes;
  }

 private:
  MakeNodes make_nodes_;
  const MutexSetup& setup_;
  bool fifo_;
  quorum::Quorums quorums_;
  std::vector<exclusion::Site> sites_;
};

}  // namespace

MutexAlgorithm machine_algorithm(const exclusion::Info& info, MakeNodes make_nodes) {
  MutexAlgorithm algorithm{.info = info, .most_nodes = 100'000};
  if (info.needs.bounded_delay) algorithm.usual_timing = MutexTiming{};
  algorithm.prepare = [info, make_nodes = std::move(make_nodes)](const MutexSetup& setup) {
    return std::make_unique<MachineExperiment>(info, make_nodes, setup);
  };
  return algorithm;
}

}  // namespace tacet::sim
