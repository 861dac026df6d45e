#include "tacet/check/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/check/local_analysis.hpp"

namespace tacet::check {
namespace {

std::vector<Process*> pointers_to(const std::vector<std::unique_ptr<Process>>& processes) {
  std::vector<Process*> pointers;
  pointers.reserve(processes.size());
  for (const auto& process : processes) pointers.push_back(process.get());
  return pointers;
}

}  // namespace

std::vector<Setting> NetworkOptions::settings() {
  using enum Setting::Kind;
  return {
      {"links", text, "declared", "fifo, unordered, or what the algorithm has declared"},
      {"forever", flag, "no", "Lift the bound on entries or starts, and look for starvation and livelock"},
      {"stamp-gap", count, "2", "With --forever: how far apart neighbouring stamps may be"},
      {"backlog", count, "2", "With --forever: nobody asks or starts while a link holds more messages"},
  };
}

NetworkOptions NetworkOptions::from(const Setup& setup, bool needs_fifo) {
  const std::size_t links = setup.choice("links", {"declared", "fifo", "unordered"});
  NetworkOptions options{.fifo = links == 0 ? needs_fifo : links == 1,
                         .forever = setup.flag("forever"),
                         .stamp_gap = setup.count("stamp-gap", 2, 16),
                         .backlog = setup.count("backlog", 0, 100)};
  // A message that waits in a FIFO link holds others up.
  options.drop_ignored = setup.flag("drop-ignored") && !options.fifo;
  return options;
}

NetworkModel::NetworkModel(std::vector<std::string> names, std::vector<std::unique_ptr<Process>> processes,
                           const NetworkOptions& options)
    : names_(std::move(names)),
      processes_(std::move(processes)),
      options_(options),
      space_(pointers_to(processes_),
             {.fifo = options.fifo, .stamp_gap = options.forever ? options.stamp_gap : 0}) {}

void NetworkModel::begin_with(const RoleBytes& role) {
  initial_.nodes.push_back(space_.intern(static_cast<NodeId>(initial_.nodes.size()), role));
}

std::string NetworkModel::initial() const {
  World world = initial_;
  std::string buffer;
  return std::string(space_.pack(world, buffer));
}

void NetworkModel::expand(std::string_view state, Moves& moves) const {
  thread_local Turn turn;
  turn.moves = &moves;
  turn.dropped.clear();
  space_.unpack(state, turn.now);
  add_moves(turn);
}

const Local& NetworkModel::local_in(std::string_view state, NodeId node) const {
  World world;
  space_.unpack(state, world);
  return *world.nodes[node];
}

void NetworkModel::drop_ignored(Turn& turn, NodeId mover) const {
  turn.dropped.clear();
  if (!can_only_arrive(turn.next)) return;
  // Only a message that is new, or whose receiver has changed, can have become one to ignore.
  const bool all_new = !can_only_arrive(turn.now);
  std::erase_if(turn.next.flight, [&](const Envelope* envelope) {
    const Local* receiver = turn.next.nodes[envelope->to];
    if (!all_new && envelope->from != mover && envelope->to != mover) return false;
    const Transition* transition = delivery(*receiver, *envelope);
    if (transition == nullptr || !transition->ignores) return false;
    turn.moves->saw(transition->events);
    turn.dropped.push_back(envelope);
    return true;
  });
}

bool NetworkModel::has_cycles() const { return options_.forever || may_cycle(space_); }

bool NetworkModel::confirm_reduction(const std::function<bool()>& may_go_on) const {
  if (!options_.drop_ignored) return true;
  return ignores_for_good(
      space_, [this](const Local& local, const Envelope& envelope) { return delivery(local, envelope); },
      may_go_on);
}

void NetworkModel::explain_dropped(Turn& turn) const {
  for (const Envelope* envelope : std::exchange(turn.dropped, {})) {
    turn.moves->step()->outcomes.push_back(command("ignored:", *envelope));
  }
}

void NetworkModel::explain(Turn& turn, const Transition& transition) const {
  const NodeId node = transition.next->node;
  if (transition.fault.verdict != Verdict::ok) {
    turn.moves->blame_move(transition.fault.verdict,
                           fmt::format("at node {}: {}", name(node), transition.fault.why));
  }
  Step* step = turn.moves->step();
  if (step == nullptr) return;
  step->node = node;
  if (transition.consumed != nullptr) step->received = transfer(*transition.consumed);
  for (const Envelope* sent : transition.sends) step->sent.push_back(transfer(*sent));
  step->outcomes.insert(step->outcomes.end(), transition.outcomes.begin(), transition.outcomes.end());
}

bool NetworkModel::backlogged(const World& world) const {
  if (!options_.forever || world.flight.size() <= options_.backlog) return false;
  return std::ranges::any_of(world.flight, [&](const Envelope* one) {
    const auto shares_link = [&](const Envelope* other) {
      return other->from == one->from && other->to == one->to;
    };
    return std::ranges::count_if(world.flight, shares_link) > options_.backlog;
  });
}

bool NetworkModel::note_effects(const Out<wire::Bytes>& effects, bool timer, Transition& transition) const {
  for (const std::string_view note : effects.notes) transition.events |= space_.event(note);
  return effects.timers.empty() ? timer : effects.timers.back().after.has_value();
}

Envelope NetworkModel::control_envelope(NodeId from, NodeId to, wire::Bytes body) const {
  ensure(to < size(), "a message goes to a node that exists");
  return {.from = from, .to = to, .codec = &process(from).message_codec(), .body = std::move(body)};
}

std::string NetworkModel::about(NodeId node, std::string_view what) const {
  return fmt::format("{} {}", name(node), what);
}

std::string NetworkModel::command(std::string_view verb, NodeId node) const {
  return fmt::format("{} {}", verb, name(node));
}

std::string NetworkModel::command(std::string_view verb, const Envelope& envelope) const {
  return fmt::format("{} {} -> {} {}", verb, name(envelope.from), name(envelope.to),
                     Space::text_of(envelope));
}

Transfer NetworkModel::transfer(const Envelope& envelope) {
  return {envelope.from, envelope.to, Space::text_of(envelope)};
}

Finding NetworkModel::finding(model::Fault fault, std::string_view detail) {
  return {model::is_stall(fault) ? Verdict::deadlock : Verdict::violation,
          fmt::format("{} ({})", to_text(fault), detail)};
}

std::string NetworkModel::list(const World& world, bool (*chosen)(const Local&)) const {
  std::string text;
  for (const Local* local : world.nodes) {
    if (chosen(*local)) text.append(text.empty() ? "" : ", ").append(name(local->node));
  }
  return text;
}

}  // namespace tacet::check
