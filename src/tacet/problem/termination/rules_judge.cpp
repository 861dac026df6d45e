// Compares what the nodes say with the true global state.

#include <fmt/format.h>

#include "tacet/problem/termination/findings.hpp"
#include "tacet/problem/termination/rules.hpp"

namespace tacet::problem {
namespace {

using check::bit;
using check::Envelope;
using check::Finding;
using check::members;
using check::Verdict;

// No detector here needs more than three waves after the work is done.
constexpr std::uint32_t most_overtime = 4;

Finding finding(model::Fault fault, std::string_view detail) {
  return {model::is_stall(fault) ? Verdict::deadlock : Verdict::violation,
          fmt::format("{} ({})", to_text(fault), detail)};
}

Finding violation(const model::Complaint& complaint) {
  return complaint ? Finding{Verdict::violation, std::string(*complaint)} : Finding{};
}

}  // namespace

void TerminationRules::take_results(const check::Observation& step, const Contract::Outputs& outputs,
                                    Role& role) {
  if (outputs.wave_won) step.say("wins");
  if (outputs.terminated) {
    ensure(role.answer == Answer::none, "a node announces once");
    role.answer = Answer::verdict;
    step.note("verdict");
    step.say("announces termination");
  }
  const termination::Findings& found = outputs.findings;
  if (outputs.wave_begun || outputs.terminated || found.snapshot_complete || found.cut_off ||
      found.deadlocked) {
    step.transition.report = outputs;
  }
  if (!outputs.wave_won) return;
  const model::Fault fault =
      model::TerminationTruth::judge_win(role.outset.terminated != 0, role.answer != Answer::none);
  if (fault != model::Fault::none) step.transition.fault = {Verdict::deadlock, std::string(to_text(fault))};
}

void TerminationRules::take_findings(const check::Observation& step, const termination::Findings& findings,
                                     Role& role) const {
  const auto report = [&](std::string_view event, const std::string& words) {
    step.note(event);
    step.say(words);
  };
  if (findings.record) {
    constexpr std::uint16_t most_snapshots = 255;
    if (role.epoch++ == most_snapshots) throw check::Unsearchable("too many snapshots");
    report("record", "records its state");
  }
  if (findings.in_transit) report("message in transit", "records a message in transit");
  if (const Envelope* received = step.transition.consumed; received != nullptr && received->basic) {
    step.transition.fault =
        violation(model::judge_snapshot_receipt(received->mark, role.epoch, findings.in_transit));
  }
  if (findings.snapshot_complete) report("snapshot", "completes a snapshot");
  if (findings.cut_off) {
    ensure(role.answer == Answer::none, "a node announces once");
    role.answer = Answer::cut_off;
    report("partition", fmt::format("reports that only {} nodes can be reached", *findings.cut_off));
  }
  if (findings.deadlocked) {
    std::vector<std::string> names;
    for (const NodeId node : *findings.deadlocked) {
      ensure(node < names_.size(), "a deadlocked node exists");
      names.push_back(names_[node]);
    }
    const bool partial = !names.empty() && names.size() < names_.size();
    report(partial ? "partial deadlock" : "deadlock test",
           fmt::format("finds deadlocked [{}]", fmt::join(names, ",")));
  }
}

Finding TerminationRules::judge_quiet(Expansion& x, const Census& census) const {
  if (const model::Fault fault = census.truth.judge_quiet(); fault != model::Fault::none) {
    return finding(fault,
                   "engaged: " + x.list(x.now, [](const Local& local) { return role(local).engaged; }));
  }
  const Spent spent = spent_in(x.now);
  const bool can_go_on = std::ranges::any_of(members(census.initiators),
                                             [&](NodeId node) { return role(*x.now.nodes[node]).may_start; });
  model::TerminationTruth truth = census.truth;
  truth.informed = census.answered;  // A report of a partition stands in for the verdict.
  if (const model::Fault fault = truth.judge_end(); fault != model::Fault::none) {
    if (!can_go_on) return finding(fault, "no initiator may start");
    if (spent.overtime == most_overtime)
      return finding(fault, fmt::format("not even after {} more starts", most_overtime));
  }
  if (spent.faults > 0) return {};
  std::vector<termination::WaveView> waves;
  for (NodeId node = 0; node < bounds_.founders; ++node) {
    x.inspect(*x.now.nodes[node], [&](const AnyMachine& machine, const Site& site) {
      waves.push_back(machine.status<Contract::Status>(site).wave);
    });
    if (waves.back().initiator == no_node) return {};  // No election has been held, or none is shown.
  }
  return violation(model::judge_election(waves));
}

// Termination lasts, so a verdict that is right when it is announced stays right.
void TerminationRules::judge(Expansion& x, const check::Transition& transition) const {
  const auto& outputs = *std::any_cast<Contract::Outputs>(&transition.report);
  const termination::Findings& found = outputs.findings;
  const State& state = x.next;
  const NodeId node = transition.next->node;
  const model::Fault fault = outputs.terminated ? count(state).truth.judge_step() : model::Fault::none;
  if (fault != model::Fault::none) {
    const auto basic = std::ranges::find_if(state.flight, &Envelope::basic);
    const auto works = [](const Local& local) {
      return local.life != check::Life::dead && role(local).stage != Stage::passive;
    };
    const std::string work =
        basic == state.flight.end()
            ? "active: " + x.list(state, works)
            : fmt::format("in flight: {} -> {}", x.name((*basic)->from), x.name((*basic)->to));
    x.blame(Verdict::violation, finding(fault, work).why);
  }
  model::Complaint complaint;
  if (found.snapshot_complete) {
    model::Epoch oldest = role(*transition.next).epoch;
    for (const Local* local : state.nodes) oldest = std::min<model::Epoch>(oldest, role(*local).epoch);
    for (const Envelope* envelope : state.flight)
      oldest = envelope->basic ? std::min(oldest, envelope->mark) : oldest;
    complaint = model::judge_snapshot_complete(role(*transition.previous).epoch, oldest);
  } else if (found.cut_off) {
    complaint = model::judge_cut_off(*found.cut_off, std::popcount(component(state, node)), bounds_.founders);
  } else if (found.deadlocked) {
    complaint =
        model::judge_deadlocked(*found.deadlocked, members(role(*transition.previous).outset.deadlocked),
                                members(outset_in(state).deadlocked));
  }
  if (complaint) x.blame(Verdict::violation, std::string(*complaint));

  if (!outputs.wave_begun) return;
  Role begun = role(*transition.next);
  const Outset outset = outset_in(state);
  if (std::exchange(begun.outset, outset) == outset) return;
  x.edit(node, (outset.deadlocked * 2) + outset.terminated,
         [&begun](check::Surroundings& around) { around.record.set(begun); });
}

TerminationRules::Outset TerminationRules::outset_in(const State& state) const {
  Outset outset{.terminated = count(state).truth.terminated() ? 1U : 0U};
  if (bounds_.waits_for.empty()) return outset;
  std::vector<bool> stirring(state.nodes.size());
  for (const Local* local : state.nodes) stirring[local->node] = role(*local).stage == Stage::active;
  for (const Envelope* envelope : state.flight) {
    if (envelope->basic) stirring[envelope->to] = true;
  }
  for (const NodeId node : model::deadlocked_nodes(bounds_.waits_for, stirring))
    outset.deadlocked |= bit(node);
  return outset;
}

}  // namespace tacet::problem
