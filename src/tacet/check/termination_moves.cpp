#include <fmt/core.h>

#include <array>

#include "tacet/check/termination_model.hpp"

namespace tacet::check {
namespace {

Duty duty_for(unsigned kind, NodeId node) { return ((kind + 1) * Space::most_nodes) + node; }

}  // namespace

TerminationModel::Census TerminationModel::count(const World& world) const {
  Census census;
  model::TerminationTruth& truth = census.truth;
  bool timers = false;
  for (const Local* local : world.nodes) {
    const Role node = role(*local);
    if (node.phase == Phase::gone || (local->node >= rules_.founders && node.neighbours == 0)) continue;
    census.present |= bit(local->node);
    census.initiators |= node.starts > 0 ? bit(local->node) : 0;
    census.answered += node.answer != Answer::none ? 1 : 0;
    ++truth.nodes;
    truth.active += node.phase != Phase::passive ? 1 : 0;
    truth.informed += node.answer == Answer::verdict ? 1 : 0;
    truth.engaged += node.engaged && node.answer != Answer::cut_off ? 1 : 0;
    timers = timers || node.timer;
  }
  for (const Envelope* envelope : world.flight) truth.basic_in_flight += envelope->basic ? 1 : 0;
  if (census.initiators == 0 && census.answered == 0) census.initiators = census.present;
  census.quiet = world.flight.empty() && truth.active == 0 && !timers;
  return census;
}

void TerminationModel::add_moves(Turn& turn) const {
  if (add_forced_move(turn)) return;
  const World& now = turn.now;
  const Census census = count(now);
  if (census.truth.terminated() && census.answered < census.truth.nodes) turn.moves->awaits(1);
  if (census.quiet) {
    const auto [verdict, why] = judge_quiet(now, census);
    if (verdict != Verdict::ok) return turn.moves->blame_state(verdict, why);
  }
  add_starts(turn, census);
  for (const Local* local : now.nodes) add_work(turn, *local, census);
  for (std::size_t i = 0; i < now.flight.size(); ++i) {
    const Envelope& envelope = *now.flight[i];
    if (now.heads_queue(i)) add_delivery(turn, envelope);
  }
  if (const Spent spent = Spent::in(now); spent.faults < rules_.faults && spent.overtime == 0)
    add_faults(turn, census);
}

// Some steps count as part of the one before: nothing else happens in between.
bool TerminationModel::add_forced_move(Turn& turn) const {
  for (const Local* local : turn.now.nodes) {
    if (role(*local).phase != Phase::without_work) continue;
    add_action(turn, *local, Input::idle, Spent::in(turn.now), duty_for(Input::idle, local->node));
    return true;
  }
  if (!rules_.info.needs.synchronous) return false;
  for (const Envelope* envelope : turn.now.flight) {
    if (!envelope->basic) continue;
    add_delivery(turn, *envelope);
    return true;
  }
  return false;
}

// Any node may become an initiator, and one that has will start again whenever it may. Past the bound it does
// so only in a quiet network, which keeps the search small and still lets every run be judged by its end.
void TerminationModel::add_starts(Turn& turn, const Census& census) const {
  if (backlogged(turn.now)) return;
  const Spent spent = Spent::in(turn.now);
  for (const Local* local : turn.now.nodes) {
    const Role node = role(*local);
    if (!node.may_start || (census.present & bit(local->node)) == 0) continue;
    const bool owed = (census.initiators & bit(local->node)) != 0;
    const Duty duty = node.starts > 0 ? duty_for(Input::start, local->node) : no_duty;
    if (options().forever || (node.starts < rules_.starts && spent.overtime == 0)) {
      add_action(turn, *local, Input::start, spent, duty);
    } else if (owed && census.quiet) {
      add_action(turn, *local, Input::start, {spent.basic, spent.faults, spent.overtime + 1}, duty);
    }
  }
}

void TerminationModel::add_work(Turn& turn, const Local& local, const Census& census) const {
  const Role node = role(local);
  Spent spent = Spent::in(turn.now);
  if (node.phase == Phase::passive && node.timer) {
    add_action(turn, local, Input::timer, spent, duty_for(Input::timer, local.node));
  }
  if (node.phase != Phase::active) return;
  add_action(turn, local, Input::idle, spent, duty_for(Input::idle, local.node));
  if (spent.basic++ == rules_.basic) return;
  NodeMask peers =
      (rules_.bypass ? census.present & ~bit(local.node) : node.neighbours) & may_wake_[local.node];
  for (; peers != 0; peers &= peers - 1) {
    const NodeId peer = std::countr_zero(peers);
    turn.next = turn.now;
    turn.next.counters = spent.packed();
    if (Step* step = add_move(turn, std::array{&on(local, Input::send, peer)}, no_duty)) {
      step->command = fmt::format("send {} -> {}", name(local.node), name(peer));
    }
  }
}

void TerminationModel::add_action(Turn& turn, const Local& local, Input::Kind kind, Spent spent,
                                  Duty duty) const {
  turn.next = turn.now;
  turn.next.counters = spent.packed();
  if (Step* step = add_move(turn, std::array{&on(local, kind)}, duty)) {
    step->command = command(kind == Input::start  ? "start"
                            : kind == Input::idle ? "idle"
                                                  : "timeout",
                            local.node);
  }
}

void TerminationModel::add_delivery(Turn& turn, const Envelope& envelope) const {
  const Transition* transition = delivery(*turn.now.nodes[envelope.to], envelope);
  if (transition == nullptr) return;
  turn.next = turn.now;
  if (Step* step = add_move(turn, std::array{transition}, envelope.duty)) {
    step->command = command("deliver", envelope);
  }
}

Step* TerminationModel::add_move(Turn& turn, std::span<const Transition* const> transitions,
                                 Duty duty) const {
  for (const Transition* transition : transitions) turn.next.apply(*transition);
  Finding fault;
  for (const Transition* transition : transitions) {
    if (transition->facts == 0) continue;
    if (fault.verdict == Verdict::ok) fault = judge_facts(turn.next, *transition);
    if ((transition->facts & wave_begun) == 0) continue;
    const Outset outset = outset_in(turn.next);
    if (outset != role(*transition->next).outset) turn.next.apply(on_begin(*transition->next, outset));
  }
  Step* step = commit(turn, transitions[0]->next->node, duty);
  if (fault.verdict != Verdict::ok) turn.moves->blame_move(fault.verdict, fault.why);
  for (const Transition* transition : transitions) account(turn, *transition);
  return step;
}

}  // namespace tacet::check
