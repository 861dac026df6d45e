#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/check/termination_model.hpp"
#include "tacet/model/findings.hpp"

namespace tacet::check {

const Transition& TerminationModel::on(const Local& local, Input::Kind kind, NodeId peer) const {
  return space().transition(local, key(kind, peer), [&](Transition& made) {
    made.rationed = kind != Input::idle && kind != Input::timer;
    work_out({kind, peer}, made);
  });
}

const Transition* TerminationModel::delivery(const Local& local, const Envelope& envelope) const {
  if (!envelope.basic && role(local).phase != Phase::passive) return nullptr;
  return &space().transition(local, key(Input::control, envelope.serial.number), [&](Transition& made) {
    made.consumed = &envelope;
    work_out({envelope.basic ? Input::basic : Input::control, envelope.from, envelope.body}, made);
  });
}

const Transition& TerminationModel::on_begin(const Local& local, Outset outset) const {
  return space().transition(local, key(begin, (std::uint64_t{outset.deadlocked} * 2) + outset.terminated),
                            [&](Transition& made) {
                              Role edited = role(local);
                              edited.outset = outset;
                              made.next = space().intern(local.node, bytes_of(edited));
                            });
}

const Transition& TerminationModel::on_vanish(const Local& local) const {
  return space().transition(local, key(vanish, 0), [&](Transition& made) {
    made.rationed = true;
    made.events = space().event("departure");
    machine(local.node).reset();
    made.next = space().intern(local.node, bytes_of(Role{.phase = Phase::gone}));
  });
}

// Runs the real machine.
void TerminationModel::work_out(const Input& input, Transition& transition) const {
  const NodeId node = transition.previous->node;
  Role now = role(*transition.previous);
  prepare(input, now);
  const std::vector<NodeId> neighbours = members(now.neighbours);
  const termination::Site site = rules_.site(node, neighbours);
  Output out = machine(node).handle(site, input);

  constexpr std::array fault_names{"new link", "failed link", "lost control message", "lost basic message"};
  if (input.kind >= Input::link_up)
    transition.events |= space().event(fault_names.at(input.kind - Input::link_up));
  now.timer = note_effects(out, now.timer, transition);
  take_findings(input, out.findings, now, transition);
  take_results(out, now, transition);
  post(input, out, now, transition);

  const termination::WaveView wave = machine(node).wave();
  now.engaged = wave.engaged;
  now.may_start = now.phase == Phase::passive && now.answer == Answer::none &&
                  (node == 0 || !rules_.info.needs.single_initiator) && machine(node).may_start(site);
  // Forget what can no longer matter, or states that behave alike would be told apart.
  const bool wave_over = wave.initiator != no_node && (wave.initiator != node || !wave.engaged);
  if (out.wave_won || wave_over || now.answer != Answer::none) now.outset = {};
  if (now.answer != Answer::none) now.starts = 0;
  transition.next = space().intern(node, bytes_of(now));
}

void TerminationModel::prepare(const Input& input, Role& role) const {
  const std::uint32_t most_starts = options().forever ? 1 : std::max(rules_.starts, 1U);
  if (input.kind == Input::start && role.starts < most_starts) ++role.starts;
  if (input.kind == Input::idle) role.phase = Phase::passive;
  if (input.kind == Input::basic) role.phase = Phase::active;
  if (input.kind == Input::timer) role.timer = false;
  if (input.kind == Input::link_up) role.neighbours |= bit(input.peer);
  if (input.kind == Input::link_down) role.neighbours &= ~bit(input.peer);
}

void TerminationModel::post(const Input& input, Output& out, const Role& role, Transition& transition) const {
  const NodeId node = transition.previous->node;
  for (auto& [to, body] : out.sends) {
    transition.sends.push_back(space().intern(control_envelope(node, to, std::move(body))));
    ensure(!rules_.info.needs.links || (role.neighbours & bit(to)) != 0, "a control message follows a link");
  }
  if (input.kind != Input::send) return;
  transition.sends.push_back(space().intern(Envelope{.from = node,
                                                     .to = input.peer,
                                                     .mark = role.epoch,
                                                     .basic = true,
                                                     .codec = &machine(node).tag_codec(),
                                                     .body = std::move(out.tag)}));
}

void TerminationModel::take_results(const Output& out, Role& role, Transition& transition) const {
  const NodeId node = transition.previous->node;
  if (out.wave_begun) transition.facts |= wave_begun;
  if (out.wave_won) transition.outcomes.push_back(about(node, "wins"));
  if (out.terminated) {
    ensure(role.answer == Answer::none, "a node announces once");
    role.answer = Answer::verdict;
    transition.facts |= announced;
    transition.events |= verdict_event_;
    transition.outcomes.push_back(about(node, "announces termination"));
  }
  if (!out.wave_won) return;
  const model::Fault fault =
      model::TerminationTruth::judge_win(role.outset.terminated != 0, role.answer != Answer::none);
  if (fault != model::Fault::none) transition.fault = {Verdict::deadlock, std::string(to_text(fault))};
}

void TerminationModel::take_findings(const Input& input, const termination::Findings& findings, Role& role,
                                     Transition& transition) const {
  const auto report = [&](std::string_view event, const std::string& words) {
    transition.events |= space().event(event);
    transition.outcomes.push_back(about(transition.previous->node, words));
  };
  if (findings.record) {
    if (role.epoch == std::numeric_limits<std::uint8_t>::max()) throw Unsearchable("too many snapshots");
    ++role.epoch;
    report("record", "records its state");
  }
  if (findings.in_transit) report("message in transit", "records a message in transit");
  if (input.kind == Input::basic) {
    const auto complaint =
        model::judge_snapshot_receipt(transition.consumed->mark, role.epoch, findings.in_transit);
    if (complaint) transition.fault = {Verdict::violation, std::string(*complaint)};
  }
  if (findings.snapshot_complete) {
    transition.facts |= snapshot_complete;
    report("snapshot", "completes a snapshot");
  }
  if (findings.cut_off) {
    ensure(role.answer == Answer::none, "a node announces once");
    role.answer = Answer::cut_off;
    transition.facts |= cut_off;
    transition.figure = *findings.cut_off;
    report("partition", fmt::format("reports that only {} nodes can be reached", *findings.cut_off));
  }
  if (findings.deadlocked) {
    std::vector<std::string> names;
    for (const NodeId node : *findings.deadlocked) {
      ensure(node < size(), "a deadlocked node exists");
      transition.figure |= bit(node);
      names.push_back(name(node));
    }
    transition.facts |= deadlocked;
    const bool partial = !names.empty() && names.size() < size();
    report(partial ? "partial deadlock" : "deadlock test",
           fmt::format("finds deadlocked [{}]", fmt::join(names, ",")));
  }
}

}  // namespace tacet::check
