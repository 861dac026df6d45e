// What one node does on one event: the only place where the checker runs a machine.

#include <fmt/core.h>

#include <utility>

#include "tacet/base/crash.hpp"
#include "tacet/check/space.hpp"

namespace tacet::check {
namespace {

std::string handler_of(const Action& action, const MachineType& type) {
  const bool arrives = action.event.kind == Event::Kind::message;
  return handler_name(action.event.kind,
                      arrives ? type.kinds[MachineType::kind_of(*action.event.bytes)] : action.name);
}

// What the event itself does to the node, before its machine hears of it.
void arrive(const Event& event, Surroundings& around) {
  using enum Event::Kind;
  if (event.kind == start || event.kind == restart) around.life = Life::up;
  if (event.kind == timer) around.timers &= ~(1U << event.timer);
  if (event.kind == link_up) around.links |= bit(event.peer);
  if (event.kind == link_down) around.links &= ~bit(event.peer);
  if (event.kind != stored) return;
  around.disk = std::move(around.writing.front());
  around.writing.erase(around.writing.begin());
}

// An even mark is that of a message sent with a timer, and an odd one that of an answer to it.
std::uint32_t mark_for(NodeId sender, bool sets_timer, const Envelope* answered) {
  if (sets_timer) return 2 * (sender + 1);
  const bool answers =
      answered != nullptr && !answered->basic && answered->mark != 0 && answered->mark % 2 == 0;
  return answers ? answered->mark + 1 : 0;
}

}  // namespace

void Observation::note(std::string_view what) const { transition.events |= space.event(what); }

void Observation::say(std::string_view words) const {
  transition.outcomes.push_back(fmt::format("{} {}", space.layout().graph.names[site.self], words));
}

void Observation::send_basic(NodeId to, std::uint32_t mark, const Codec& codec, wire::Bytes tag) const {
  transition.sends.push_back(space.intern(Envelope{
      .from = site.self, .to = to, .mark = mark, .basic = true, .tag = &codec, .body = std::move(tag)}));
}

Site Space::site_of(NodeId node, NodeMask links, Ticks time) {
  const Needs& needs = layout_.algorithm.info.needs;
  if (needs.links) neighbours_ = members(links);
  Site site{.self = node,
            .size = layout_.size_told,
            .neighbours = neighbours_,
            .delay_bound = needs.bounded_delay ? 1U : 0U,
            .now = time};
  if (needs.quorums) site.quorum = layout_.quorums[node];
  return site;
}

Transition Space::work_out(const Local& local, AnyMachine& machine, const Action& action) {
  Transition transition{
      .next = &local, .consumed = action.consumed, .rationed = action.rationed, .previous = &local};
  Surroundings around = static_cast<const Surroundings&>(local);
  const auto violation = [&](const std::exception& error) {
    has_failed_ = true;
    transition.fault = {Verdict::violation, error.what()};
    if (!action.edit) transition.fault.why += ", in " + handler_of(action, *layout_.algorithm.type);
  };
  try {
    guarded([&] {
      action.edit ? action.edit(machine, around, transition) : run(machine, action, around, transition);
      transition.next = intern(local.node, machine, std::move(around));
    });
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const Unsearchable& limit) {
    transition.fault = {Verdict::incomplete, limit.what()};
  } catch (const Crash& crash) {
    machine.abandon();
    violation(crash);
  } catch (const std::exception& error) {
    violation(error);
  }
  for (const Envelope* sent : transition.sends) transition.events |= sent->event;
  transition.ignores = transition.consumed != nullptr && !transition.consumed->basic &&
                       transition.next == &local && transition.sends.empty() &&
                       !transition.report.has_value() && transition.fault.verdict == Verdict::ok;
  return transition;
}

void Space::run(AnyMachine& machine, const Action& action, Surroundings& around, Transition& transition) {
  Event event = action.event;
  arrive(event, around);
  if (event.kind == Event::Kind::restart && around.disk) event.bytes = *around.disk;
  const Site site = site_of(transition.previous->node, around.links, action.time);
  machine.step(site, event, out_, layout_.own_messages);

  const Observation step{event, machine, site, out_, around, transition, *this};
  for (const std::string_view note : out_.notes) step.note(note);
  for (const auto& [id, after] : out_.timers) {
    around.timers = after ? around.timers | (1U << id) : around.timers & ~(1U << id);
  }
  if (out_.stored) (handlers().stored ? around.writing.emplace_back() : around.disk.emplace()) = *out_.stored;
  post(site, around, transition);
  for (const wire::Bytes& message : out_.told_itself) {
    step.note(layout_.algorithm.type->kinds[MachineType::kind_of(message)]);
    step.say("tells itself " + machine.describe_message(message));
  }
  rules_->observe(step);
}

void Space::post(const Site& site, const Surroundings& around, Transition& transition) {
  const bool sets_timer = !out_.timers.empty() && out_.timers.back().after;
  const std::uint32_t mark = layout_.bounded_delay ? mark_for(site.self, sets_timer, transition.consumed) : 0;
  for (const auto& [to, body] : out_.sends) {
    if (to >= layout_.size())
      throw BrokenInvariant(
          fmt::format("a message must go to a node that exists, and there is no node {}", to));
    const bool basic = layout_.algorithm.type->basic[MachineType::kind_of(body)];
    transition.sends.push_back(intern(
        Envelope{.from = site.self, .to = to, .mark = basic ? 0 : mark, .basic = basic, .body = body}));
    if (layout_.algorithm.info.needs.links && to != site.self && (around.links & bit(to)) == 0) {
      throw BrokenInvariant(fmt::format("a message must follow a link, and node {} is not a neighbour", to));
    }
  }
}

}  // namespace tacet::check
