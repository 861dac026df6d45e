#include <fmt/core.h>

#include <algorithm>

#include "tacet/check/termination_model.hpp"
#include "tacet/model/findings.hpp"

namespace tacet::check {
namespace {

// No detector here needs more than three waves after the work is done.
constexpr std::uint32_t most_overtime = 4;

Finding violation(const model::Complaint& complaint) {
  return complaint ? Finding{Verdict::violation, std::string(*complaint)} : Finding{};
}

}  // namespace

Finding TerminationModel::judge_quiet(const World& world, const Census& census) const {
  if (const model::Fault fault = census.truth.judge_quiet(); fault != model::Fault::none) {
    return finding(fault, "engaged: " + list(world, [](const Local& local) { return role(local).engaged; }));
  }
  const Spent spent = Spent::in(world);
  const bool can_go_on = std::ranges::any_of(members(census.initiators),
                                             [&](NodeId node) { return role(*world.nodes[node]).may_start; });
  model::TerminationTruth truth = census.truth;
  truth.informed = census.answered;  // A report of a partition stands in for the verdict.
  if (const model::Fault fault = truth.judge_end(); fault != model::Fault::none) {
    if (!can_go_on) return finding(fault, "no initiator may start");
    if (spent.overtime == most_overtime)
      return finding(fault, fmt::format("not even after {} more starts", most_overtime));
  }
  if (spent.faults > 0) return {};
  std::vector<termination::WaveView> waves;
  for (NodeId node = 0; node < rules_.founders; ++node) {
    space().inspect(*world.nodes[node], [&] { waves.push_back(machine(node).wave()); });
    if (waves.back().initiator == no_node) return {};  // No election has been held, or none is shown.
  }
  return violation(model::judge_election(waves));
}

// Termination lasts, so a verdict that is right when it is announced stays right.
Finding TerminationModel::judge_facts(const World& world, const Transition& transition) const {
  const NodeId node = transition.next->node;
  if ((transition.facts & announced) != 0) {
    const model::Fault fault = count(world).truth.judge_step();
    if (fault != model::Fault::none) return finding(fault, remaining_work(world));
  }
  model::Complaint complaint;
  if ((transition.facts & snapshot_complete) != 0) {
    model::Epoch oldest = role(*transition.next).epoch;
    for (const Local* local : world.nodes) oldest = std::min<model::Epoch>(oldest, role(*local).epoch);
    for (const Envelope* envelope : world.flight)
      oldest = envelope->basic ? std::min(oldest, envelope->mark) : oldest;
    complaint = model::judge_snapshot_complete(role(*transition.previous).epoch, oldest);
  } else if ((transition.facts & cut_off) != 0) {
    complaint =
        model::judge_cut_off(transition.figure, std::popcount(component(world, node)), rules_.founders);
  } else if ((transition.facts & deadlocked) != 0) {
    complaint = model::judge_deadlocked(members(transition.figure),
                                        members(role(*transition.previous).outset.deadlocked),
                                        members(outset_in(world).deadlocked));
  }
  return violation(complaint);
}

TerminationModel::Outset TerminationModel::outset_in(const World& world) const {
  Outset outset{.terminated = count(world).truth.terminated() ? 1U : 0U};
  if (rules_.waits_for.empty()) return outset;
  std::vector<bool> stirring(size());
  for (const Local* local : world.nodes) stirring[local->node] = role(*local).phase == Phase::active;
  for (const Envelope* envelope : world.flight) {
    if (envelope->basic) stirring[envelope->to] = true;
  }
  for (const NodeId node : model::deadlocked_nodes(rules_.waits_for, stirring))
    outset.deadlocked |= bit(node);
  return outset;
}

std::string TerminationModel::remaining_work(const World& world) const {
  for (const Envelope* envelope : world.flight) {
    if (envelope->basic) return fmt::format("in flight: {} -> {}", name(envelope->from), name(envelope->to));
  }
  return "active: " + list(world, [](const Local& local) { return role(local).phase <= Phase::active; });
}

}  // namespace tacet::check
