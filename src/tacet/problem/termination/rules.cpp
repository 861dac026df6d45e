#include "tacet/problem/termination/rules.hpp"

#include <fmt/core.h>

#include "tacet/problem/termination/view.hpp"

namespace tacet::problem {

using check::bit;
using check::Envelope;
using check::Life;

TerminationRules::TerminationRules(const check::Layout& layout, Bounds bounds)
    : info_(layout.algorithm.info),
      tag_(&layout.algorithm.type->traits.as<Contract::Traits>().tag),
      forever_(layout.forever()),
      names_(layout.graph.names),
      bounds_(std::move(bounds)),
      may_wake_(layout.size(), bounds_.waits_for.empty() ? ~NodeMask{0} : 0) {
  for (NodeId node = 0; node < bounds_.waits_for.size(); ++node) {
    for (const NodeId awaited : bounds_.waits_for[node]) may_wake_[awaited] |= bit(node);
  }
}

void TerminationRules::prepare(Expansion& x) const {
  if (std::cmp_less(std::popcount(component(x.now, 0)), bounds_.founders))
    throw UsageError("the graph is not connected");
  for (NodeId node = info_.needs.single_source ? 1 : bounds_.founders; node < x.size(); ++node) {
    constexpr std::uint32_t key = (1U << 24U) - 1;
    x.edit(node, key,
           [](check::Surroundings& around) { around.record.set(Role{.stage = Stage::without_work}); });
  }
}

void TerminationRules::give(Expansion& x, NodeId node, const Contract::Input& input, NodeId peer) {
  static constexpr std::array<std::string_view, 6> names{"start",    "idle",  "sent",
                                                         "received", "tally", "basic_lost"};
  const auto kind = static_cast<std::uint32_t>(input.index());
  x.give(node, {(peer * 8) + kind, names[kind], !std::holds_alternative<termination::Idle>(input)},
         AnyRef::to(input));
}

TerminationRules::Census TerminationRules::count(const State& state) const {
  Census census;
  model::TerminationTruth& truth = census.truth;
  bool timers = false;
  for (const Local* local : state.nodes) {
    if (local->life == Life::dead || (local->node >= bounds_.founders && local->links == 0)) continue;
    const Role node = role(*local);
    census.present |= bit(local->node);
    census.initiators |= node.starts > 0 ? bit(local->node) : 0;
    census.answered += node.answer != Answer::none ? 1 : 0;
    ++truth.nodes;
    truth.active += node.stage != Stage::passive ? 1 : 0;
    truth.informed += node.answer == Answer::verdict ? 1 : 0;
    truth.engaged += node.engaged && node.answer != Answer::cut_off ? 1 : 0;
    timers = timers || local->timers != 0;
  }
  for (const Envelope* envelope : state.flight) truth.basic_in_flight += envelope->basic ? 1 : 0;
  if (census.initiators == 0 && census.answered == 0) census.initiators = census.present;
  census.quiet = state.flight.empty() && truth.active == 0 && !timers;
  return census;
}

void TerminationRules::add_moves(Expansion& x) const {
  if (x.add_start() || add_forced_move(x)) return;
  const Census census = count(x.now);
  if (census.truth.terminated() && census.answered < census.truth.nodes) x.awaits(1);
  if (census.quiet) {
    const auto [verdict, why] = judge_quiet(x, census);
    if (verdict != check::Verdict::ok) return x.blame_state(verdict, why);
  }
  add_starts(x, census);
  for (const Local* local : x.now.nodes) add_work(x, *local, census);
  for (std::size_t i = 0; i < x.now.flight.size(); ++i) {
    const Envelope& envelope = *x.now.flight[i];
    if (x.now.heads_queue(i)) envelope.basic ? add_receipt(x, envelope) : x.add_delivery(envelope);
  }
  if (const Spent spent = spent_in(x.now); spent.faults < bounds_.faults && spent.overtime == 0)
    add_faults(x, census);
}

// Some steps count as part of the one before: nothing else happens in between.
bool TerminationRules::add_forced_move(Expansion& x) const {
  for (const Local* local : x.now.nodes) {
    if (role(*local).stage != Stage::without_work) continue;
    add_idle(x, local->node);
    return true;
  }
  if (!info_.needs.synchronous) return false;
  const auto basic = std::ranges::find_if(x.now.flight, &Envelope::basic);
  if (basic != x.now.flight.end()) add_receipt(x, **basic);
  return basic != x.now.flight.end();
}

// Any node may become an initiator, and one that has will start again whenever it may. Past the bound it does
// so only in a quiet network, which keeps the search small and still lets every run be judged by its end.
void TerminationRules::add_starts(Expansion& x, const Census& census) const {
  if (forever_ && x.backlogged()) return;
  const Spent spent = spent_in(x.now);
  for (const Local* local : x.now.nodes) {
    const Role node = role(*local);
    if (!node.may_start || (census.present & bit(local->node)) == 0) continue;
    const bool in_bounds = forever_ || (node.starts < bounds_.starts && spent.overtime == 0);
    if (!in_bounds && !(census.quiet && (census.initiators & bit(local->node)) != 0)) continue;
    x.begin();
    if (!in_bounds)
      x.set_record(Spent{spent.basic, spent.faults, static_cast<std::uint8_t>(spent.overtime + 1)});
    give(x, local->node, termination::Start{});
    x.commit(node.starts > 0 ? check::input_class(0, local->node) : check::no_fairness,
             [&] { return x.command("start", local->node); });
  }
}

void TerminationRules::add_work(Expansion& x, const Local& local, const Census& census) const {
  const Stage stage = role(local).stage;
  if (stage == Stage::passive && local.timers != 0) x.add_timeouts(local);
  if (stage != Stage::active || local.life == Life::dead) return;
  add_idle(x, local.node);
  Spent spent = spent_in(x.now);
  if (spent.basic++ == bounds_.basic) return;
  NodeMask peers = (bounds_.bypass ? census.present & ~bit(local.node) : local.links) & may_wake_[local.node];
  for (; peers != 0; peers &= peers - 1) {
    const NodeId peer = std::countr_zero(peers);
    x.begin();
    x.set_record(spent);
    give(x, local.node, termination::Sent{peer}, peer);
    x.commit(check::no_fairness,
             [&] { return fmt::format("send {} -> {}", x.name(local.node), x.name(peer)); });
  }
}

void TerminationRules::add_idle(Expansion& x, NodeId node) {
  x.begin();
  give(x, node, termination::Idle{});
  x.commit(check::input_class(1, node), [&] { return x.command("idle", node); });
}

void TerminationRules::add_receipt(Expansion& x, const Envelope& envelope) {
  const Contract::Input input = termination::Received{envelope.from, envelope.body};
  x.begin();
  x.receive(envelope, {.name = "received"}, AnyRef::to(input));
  x.commit(envelope.fairness, [&] { return x.command("deliver", envelope); });
}

void TerminationRules::take_input(const check::Observation& step, Role& role) const {
  using namespace termination;
  if (step.event.kind == Event::Kind::link_up) step.note("new link");
  if (step.event.kind == Event::Kind::link_down) step.note("failed link");
  if (step.event.kind == Event::Kind::loss) step.note("lost control message");
  if (step.event.kind != Event::Kind::input) return;
  const auto& input = step.event.input.as<Contract::Input>();
  const std::uint32_t most_starts = forever_ ? 1 : std::max(bounds_.starts, 1U);
  if (std::holds_alternative<Start>(input) && role.starts < most_starts) ++role.starts;
  if (std::holds_alternative<Idle>(input)) role.stage = Stage::passive;
  if (std::holds_alternative<Received>(input)) role.stage = Stage::active;
  if (std::holds_alternative<BasicLost>(input)) step.note("lost basic message");
}

void TerminationRules::observe(const check::Observation& step) const {
  const auto& outputs = step.out.outputs.as<Contract::Outputs>();
  const NodeId self = step.site.self;
  Role now = step.node.record.as<Role>();
  take_input(step, now);
  take_findings(step, outputs.findings, now);
  take_results(step, outputs, now);
  if (step.event.kind == Event::Kind::input) {
    const auto* sent = std::get_if<termination::Sent>(&step.event.input.as<Contract::Input>());
    if (sent != nullptr) step.send_basic(sent->to, now.epoch, *tag_, outputs.tag);
  }

  const auto [may_start, wave] = step.machine.status<Contract::Status>(step.site);
  now.engaged = wave.engaged;
  now.may_start = may_start && now.stage == Stage::passive && now.answer == Answer::none &&
                  (self == 0 || !info_.needs.single_initiator);
  // Forget what can no longer matter, or states that behave alike would be told apart.
  const bool wave_over = wave.initiator != no_node && (wave.initiator != self || !wave.engaged);
  if (outputs.wave_won || wave_over || now.answer != Answer::none) now.outset = {};
  if (now.answer != Answer::none) now.starts = 0;
  step.node.record.set(now);
}

std::string TerminationRules::starved(unsigned /*goal*/) const {
  return "the work is done and every message arrives, but the detector runs for ever";
}

void TerminationRules::show(const Local& node, const AnyMachine& machine, const Site& site,
                            model::Trace::View& view) const {
  view = model::termination_view(machine.status<Contract::Status>(site).wave, std::move(view.variables),
                                 role(node).stage == Stage::active && node.life != Life::dead,
                                 role(node).answer == Answer::verdict);
}

}  // namespace tacet::problem
