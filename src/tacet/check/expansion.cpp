#include "tacet/check/expansion.hpp"

#include <fmt/format.h>

#include <utility>

namespace tacet::check {
namespace {

Transfer transfer(const Envelope& envelope) { return {envelope.from, envelope.to, envelope.text}; }

FairnessClass timer_class(unsigned id, NodeId node) { return ((max_timers + id) * most_nodes) + node; }

}  // namespace

void Expansion::open(Space& space, Moves& moves, Testimony* testimony) {
  space_ = &space;
  moves_ = &moves;
  testimony_ = testimony;
  watched_ = moves.narrating() || testimony != nullptr;
  first_move_ = moves.size();
  obligations_ = 0;
}

bool Expansion::backlogged() const {
  if (now.flight.size() <= layout().backlog) return false;
  return std::ranges::any_of(now.flight, [&](const Envelope* one) {
    const auto shares_link = [&](const Envelope* other) {
      return other->from == one->from && other->to == one->to;
    };
    return std::ranges::count_if(now.flight, shares_link) > layout().backlog;
  });
}

bool Expansion::add_start() {
  // They start in order, so the last tells whether any is left.
  if (now.nodes.back()->life != Life::unstarted) return false;
  const NodeId node = (*std::ranges::find(now.nodes, Life::unstarted, &Local::life))->node;
  begin();
  tell(node, {.kind = Event::Kind::start});
  commit(most_nodes + node, [&] { return command("boot", node); });
  return true;
}

void Expansion::add_timeouts(const Local& local, unsigned among) {
  const auto delays = [&](const Envelope* envelope) { return holds_back(*envelope, local.node); };
  if (layout().bounded_delay && std::ranges::any_of(now.flight, delays)) return;
  for (unsigned timers = local.timers & among; timers != 0; timers &= timers - 1) {
    const auto id = static_cast<TimerId>(std::countr_zero(timers));
    begin();
    tell(local.node, Event::timeout(id));
    commit(timer_class(id, local.node),
           [&] { return command("timeout", local.node) + (id == 0 ? "" : fmt::format(" timer={}", id)); });
  }
}

void Expansion::postpone_timeouts(const Local& local, unsigned among) {
  for (unsigned timers = local.timers & among; timers != 0; timers &= timers - 1) {
    moves_->postpones(timer_class(std::countr_zero(timers), local.node));
  }
}

const Transition& Expansion::tell(NodeId node, const Event& event) {
  using enum Event::Kind;
  const std::uint32_t detail = event.kind == timer ? event.timer : event.peer % most_nodes;
  return act(node, key_of(Source::event, (detail * 16) + static_cast<std::uint32_t>(event.kind)),
             [&] { return Action{.event = event, .rationed = event.kind != timer && event.kind != stored}; });
}

void Expansion::deliver_unseen(const Envelope& envelope) {
  const std::optional<Transfer> received = words_.received;
  const auto shown = std::ranges::find_if(words_.sent, [&](const Transfer& sent) {
    return sent.from == envelope.from && sent.to == envelope.to && sent.text == envelope.text;
  });
  if (watched_ && shown != words_.sent.end()) words_.sent.erase(shown);
  deliver(envelope);
  words_.received = received;
}

void Expansion::crash(NodeId node, Life life, std::string_view event) {
  act(node, key_of(Source::edit, static_cast<std::uint32_t>(life)), [&] {
    return Action{.rationed = true,
                  .edit = [&](AnyMachine& machine, Surroundings& around, Transition& transition) {
                    machine = space_->new_machine(node);
                    around = {.record = space_->rules().after_crash(around.record),
                              .links = space_->handlers().links ? 0 : around.links,
                              .life = life,
                              .disk = life == Life::dead ? std::nullopt : around.disk};
                    transition.events |= space_->event(event);
                  }};
  });
}

void Expansion::edit(NodeId node, std::uint32_t key, const std::function<void(Surroundings&)>& change) {
  constexpr std::uint32_t crash_keys = 4;
  act(node, key_of(Source::edit, crash_keys + key), [&] {
    return Action{.edit = [&](AnyMachine&, Surroundings& around, Transition&) { change(around); }};
  });
}

void Expansion::lose(std::size_t index) {
  if (watched_) words_.lost.push_back(transfer(*next.flight[index]));
  next.flight.erase(next.flight.begin() + static_cast<std::ptrdiff_t>(index));
}

void Expansion::lose_all(const std::function<bool(const Envelope&)>& chosen) {
  for (std::size_t index = 0; index < next.flight.size();)
    chosen(*next.flight[index]) ? lose(index) : void(++index);
}

void Expansion::apply(const Transition& transition) {
  next.nodes[transition.next->node] = transition.next;
  if (transition.consumed != nullptr) next.take(transition.consumed);
  for (const Envelope* envelope : transition.sends) {
    if ((watched_ || layout().filtered) && !enters_network(*envelope)) continue;
    next.send(envelope);
  }
  taken_.push_back(&transition);
}

bool Expansion::enters_network(const Envelope& envelope) {
  if (layout().filtered && !space_->rules().carries(next, envelope)) return false;
  if (watched_) words_.sent.push_back(transfer(envelope));
  const Life receiver = next.nodes[envelope.to]->life;
  const bool unlinked = space_->handlers().links && envelope.to != envelope.from &&
                        (next.nodes[envelope.from]->links & bit(envelope.to)) == 0;
  const bool lost = receiver == Life::dead || unlinked || next.ledger->is_cut(envelope.from, envelope.to);
  if (!lost || layout().faults == Faults{}) return true;
  if (watched_) {
    words_.lost.push_back(transfer(envelope));
    words_.outcomes.push_back(command("lost:", envelope));
  }
  return false;
}

void Expansion::finish(FairnessClass fairness) {
  // A judge may add a step.
  for (std::size_t i = 0; i < taken_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    const Transition& transition = *taken_[i];
    moves_->saw(transition.events);
    if (transition.report.has_value()) space_->rules().judge(*this, transition);
    if (transition.fault.verdict == Verdict::ok) continue;
    blame(transition.fault.verdict,
          fmt::format("at node {}: {}", name(transition.next->node), transition.fault.why));
  }
  if (layout().drop_ignored) drop_ignored();
  closed_up_ = layout().forever() ? space_->renumber(next) : 0;
  moves_->add(next.most_bytes(), [this](char* at) { return next.pack(at); }, fairness);
  obligations_ += fairness != no_fairness ? 1 : 0;
  if (blame_.verdict != Verdict::ok) moves_->blame_move(blame_.verdict, blame_.why);
}

const Transition* Expansion::delivery(Space& space, const Local& local, const Envelope& envelope) {
  if (envelope.basic || local.life != Life::up || !space.rules().listens(local)) return nullptr;
  return &space.transition(local, key_of(Source::message, envelope.serial.number, 0),
                           [&] { return arrival(envelope); });
}

void Expansion::drop_ignored() {
  const auto only_arrive = [&](const State& state) {
    const bool loss_is_told = space_->handlers().loss && layout().faults.losses > 0;
    return !loss_is_told && space_->rules().can_only_arrive(state);
  };
  if (!only_arrive(next)) return;
  // Only a message that is new, or whose receiver has changed, can have become one to ignore.
  NodeMask moved = only_arrive(now) ? 0 : ~NodeMask{0};
  if (!taken_.empty()) moved |= bit(taken_[0]->next->node);
  std::erase_if(next.flight, [&](const Envelope* envelope) {
    if (((moved >> envelope->from | moved >> envelope->to) & 1U) == 0) return false;
    const Transition* transition = delivery(*space_, *next.nodes[envelope->to], *envelope);
    if (transition == nullptr || !transition->ignores) return false;
    moves_->saw(transition->events);
    if (testimony_ != nullptr) cross_examine(*transition, arrival(*envelope));
    if (watched_) ignored_.push_back(command("ignored:", *envelope));
    return true;
  });
}

void Expansion::begin_watched() {
  words_ = {};
  ignored_.clear();
  if (testimony_ != nullptr) testimony_->next = testimony_->now;
}

void Expansion::watch(const Transition& transition, const Action& action) {
  if (taken_.empty()) words_.node = transition.next->node;
  if (transition.consumed != nullptr) words_.received = transfer(*transition.consumed);
  words_.outcomes.insert(words_.outcomes.end(), transition.outcomes.begin(), transition.outcomes.end());
  if (testimony_ != nullptr) cross_examine(transition, action);
}

void Expansion::cross_examine(const Transition& transition, const Action& action) {
  const NodeId node = transition.previous->node;
  const auto witness = std::make_shared<AnyMachine>(*testimony_->next[node]);
  const Transition again = space_->work_out(*transition.previous, *witness, action);
  testimony_->next[node] = witness;
  ++testimony_->steps;
  if (again.next == transition.next && again.sends == transition.sends &&
      again.outcomes == transition.outcomes && again.fault.why == transition.fault.why) {
    return;
  }
  if (!testimony_->contradicted) testimony_->contradicted = moves();
  blame_.verdict = Verdict::ok;
  blame(Verdict::violation,
        fmt::format(
            "node {} does not repeat itself: from the same listed fields, the last step went another way{}. "
            "List every member that changes in TACET_FIELDS, and use no random source, clock or global "
            "variable",
            name(node), again.fault.why.empty() ? "" : " (" + again.fault.why + ")"));
}

void Expansion::finish_watched(std::string command) {
  if (testimony_ != nullptr) {
    for (auto& witness : testimony_->next) {
      if (closed_up_ == 0 || !*witness) continue;
      const auto renumbered = std::make_shared<AnyMachine>(*witness);
      renumbered->visit_parts(Space::closing_up(closed_up_));
      witness = renumbered;
    }
    testimony_->after.push_back(testimony_->next);
  }
  Step* step = moves_->step();
  if (step == nullptr) return;
  const Rules& rules = space_->rules();
  *step = std::move(words_);
  step->command = rules.reword(std::move(command));
  step->outcomes.insert(step->outcomes.begin(), ignored_.begin(), ignored_.end());
  for (const Transfer& sent : step->sent) {
    step->effects.push_back(
        rules.reword(fmt::format("{} -> {} {}", name(sent.from), name(sent.to), sent.text)));
  }
  for (const std::string& outcome : step->outcomes) step->effects.push_back(rules.reword(outcome));
  std::erase(step->effects, "");
}

std::string Expansion::command(std::string_view verb, NodeId node) const {
  return fmt::format("{} {}", verb, name(node));
}

std::string Expansion::command(std::string_view verb, const Envelope& envelope) const {
  return fmt::format("{} {} -> {} {}", verb, name(envelope.from), name(envelope.to), envelope.text);
}

std::string Expansion::list(const State& state, const std::function<bool(const Local&)>& chosen) const {
  std::string text;
  for (const Local* local : state.nodes) {
    if (chosen(*local)) text.append(text.empty() ? "" : ", ").append(name(local->node));
  }
  return text;
}

}  // namespace tacet::check
