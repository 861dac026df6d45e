#include "tacet/protocol/termination/phases.hpp"

#include <algorithm>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/protocol/termination/runnable.hpp"

namespace tacet::termination {
namespace {

std::vector<NodeId> others(const Site& site) {
  std::vector<NodeId> nodes;
  for (NodeId node = 0; node < site.size; ++node) {
    if (node != site.self) nodes.push_back(node);
  }
  return nodes;
}

NodeId next_on_ring(const Site& site) { return (site.self + 1) % site.size; }

std::string rank_name(NodeId node) { return "rank " + std::to_string(node); }

}  // namespace

Phases::Phases(const Site& site, Setup setup)
    : algorithm_{.info = {.name = default_detector}},
      forest_(setup.forest.value_or(Forest::grove(site.size))),
      explains_stalls_(setup.explains_stalls),
      counter_(site.self, forest_, setup.window) {
  if (setup.algorithm == "auto") return;
  algorithm_ = find_runnable(setup.algorithm);
  const Needs& needs = algorithm_.info.needs;
  if (needs.links) {
    neighbours_ = setup.neighbours ? std::move(*setup.neighbours) : others(site);
    linked_.resize(site.size);
    linked_[site.self] = true;
    for (const NodeId neighbour : neighbours_) linked_.at(neighbour) = true;
  }
  // The nodes with no lower neighbour initiate: few on most graphs, and at least one in each component.
  initiator_ =
      needs.single_initiator ? site.self == 0 : neighbours_.empty() || neighbours_.front() > site.self;
  inner_ = algorithm_.make(inner_site(site));
  if (algorithm() == default_detector && inner_.value().is<VectorCounter>()) inner_ = {};
}

template <class Body>
void Phases::send(NodeId to, Body body, Out& out) const {
  out.send(to, InPhase<Body>{phase_, std::move(body)});
}

// Greeting and departure

// Nodes that disagree on the algorithm, or on a link, could otherwise wait for each other for ever. None
// turns passive until the node before it on a ring has named the same algorithm, so a verdict means that all
// agree.
void Phases::on_start(const Site& site, Out& out) {
  hold_parent(out);
  const std::string name(algorithm());
  for (const NodeId neighbour : neighbours_) send(neighbour, Hello{name, true}, out);
  awaits_hello_ = site.size > 1;
  if (site.size > 1) send(next_on_ring(site), Hello{name, false}, out);
  if (inner_) start_inner(site, out);
}

void Phases::take(const Site& site, NodeId from, const Hello& hello, Out& /*out*/) {
  if (hello.algorithm != algorithm()) {
    throw PeerError(rank_name(from) + " runs " + hello.algorithm + ", but " + rank_name(site.self) +
                    " runs " + std::string(algorithm()));
  }
  if (hello.neighbour) {
    require_link(site, from);
  } else {
    awaits_hello_ = false;
  }
}

// If some nodes leave and all the others wait, then somewhere on a ring one that leaves is followed by one
// that waits. But a node that leaves after its last report lets the phase end, and then only those below it
// in the forest wait, for a verdict that it should have passed on.
void Phases::say_gone(const Site& site, Out& out) const {
  const NodeId next = next_on_ring(site);
  if (next != site.self && forest_.parent(next) != site.self) send(next, Gone{}, out);
  forest_.send_to_children(site.self, InPhase<Gone>{phase_}, out);
}

void Phases::take(const Site& /*site*/, NodeId from, const Gone& /*gone*/, Out& /*out*/) { gone_ = from; }

void Phases::require_link(const Site& site, NodeId from) const {
  if (linked(from)) return;
  throw PeerError(rank_name(from) + " declares " + rank_name(site.self) +
                  " as a neighbour, but not the reverse");
}

// Nesting

void Phases::hold_parent(Out& out) {
  if (out.parent == nullptr || holds_parent_) return;
  out.parent->hold_parent();
  holds_parent_ = true;
}

void Phases::release_parent(Out& out) {
  if (std::exchange(holds_parent_, false)) out.parent->release_parent();
}

// Workers

Worker Phases::add_worker(const Site& site) {
  if (workers_ > 0) require_work("add a worker");
  Worker worker;
  worker.tallies_.resize(site.size);
  worker.phase_ = phase_;
  ++workers_;
  ++busy_workers_;
  return worker;
}

void Phases::remove_worker(const Site& site, Worker& worker, bool silently, Out& out) {
  hand_over(site, worker, out);  // Its counts outlive it.
  if (!worker.resting_ || missed_verdict(worker)) --busy_workers_;
  if (--workers_ > 0) return;
  // A scope nested in this one may still be at work. Then the hold ends when this machine does.
  if (!held()) release_parent(out);
  // After a stall report, the program knows that the phase is stuck, and the others are left to find out
  // alike.
  if (!silently && !probe_.reported()) say_gone(site, out);
}

void Phases::sent(const Site& site, Worker& worker, NodeId to, std::uint64_t count, Out& out) {
  if (!linked(to)) refuse_peer(site, to);
  if (count == 0) return;
  if (worker.resting_) {
    if (missed_verdict(worker))
      throw UsageError("a worker cannot send before idle() has given it the verdict");
    if (!held()) throw UsageError("a rank cannot send while it is idle, unless it has a hold");
    wake(worker);
  } else {
    hold_parent(out);  // A send is a use.
  }
  worker.touch(to).sent += count;
}

void Phases::received(const Site& site, Worker& worker, NodeId from, std::uint64_t count, Out& out) {
  if (!linked(from)) refuse_peer(site, from);
  if (count == 0) return;
  if (!worker.resting_) {
    hold_parent(out);  // So is a receipt.
    worker.touch(from).received += count;
    return;
  }
  if (missed_verdict(worker)) throw UsageError("a message was received for a phase that has ended");
  if (inner_done_ || (from == site.self && !has_work() && to_self_ == 0)) {
    throw UsageError("a message from " + rank_name(from) + " was not counted as sent in this phase");
  }
  wake(worker);
  passive_ = false;  // At once, and the count too: it tells the algorithms that the node is active.
  tally(site, from, 0, count, out);
}

void Phases::refuse_peer(const Site& site, NodeId peer) const {
  throw UsageError(rank_name(peer) + " is not a declared neighbour of " + rank_name(site.self) + ", and " +
                   std::string(algorithm()) + " can watch only the links that its waves take");
}

void Phases::wake(Worker& worker) {
  worker.resting_ = false;
  ++busy_workers_;
}

void Phases::hand_over(const Site& site, Worker& worker, Out& out) {
  // An algorithm in front may answer a count. Then what it sends depends on the counts, not on their order.
  if (inner_ && worker.touched_.size() > 1) std::ranges::sort(worker.touched_);
  for (const NodeId peer : worker.touched_) {
    const auto [sent, received] = std::exchange(worker.tallies_[peer], {});
    tally(site, peer, sent, received, out);
  }
  worker.touched_.clear();
}

void Phases::tally(const Site& site, NodeId peer, std::uint64_t sent, std::uint64_t received, Out& out) {
  out.basic_sent += sent;
  out.basic_received += received;
  if (explains_stalls_) probe_.count(peer, sent, received);
  if (peer == site.self) {
    to_self_ += static_cast<std::int64_t>(sent - received);
  } else if (inner_) {
    give_inner(site, Tally{peer, sent, received}, out);
  } else {
    counter_.tally(site, peer, sent, received, out.counter);
  }
}

void Phases::rest(const Site& site, Worker& worker, Out& out) {
  if (worker.resting_) return;
  hold_parent(out);
  hand_over(site, worker, out);
  worker.resting_ = true;
  ensure(busy_workers_ > 0, "only a busy worker comes to rest");
  --busy_workers_;
}

// end_phase() has counted it as busy already.
bool Phases::take_verdict(Worker& worker) const {
  if (!missed_verdict(worker)) return false;
  ++worker.phase_;
  worker.resting_ = false;
  return true;
}

// Holds and reductions

void Phases::require_work(const char* action) const {
  if (!has_work()) throw UsageError(std::string("a rank cannot ") + action + " while it is idle");
}

void Phases::hold(const std::string& label, Out& out) {
  require_work("take a hold");
  hold_parent(out);
  ++holds_[label];
}

void Phases::release(const std::string& label) {
  const auto found = holds_.find(label);
  ensure(found != holds_.end(), "only a hold that was taken is released");
  if (--found->second == 0) holds_.erase(found);
}

void Phases::contribute(Reduce reduce, std::uint32_t slot, Number value) {
  require_work("contribute");
  counter_.totals().add(reduce, slot, value);
}

// One phase

void Phases::advance(const Site& site, Out& out) {
  if (deserted()) {
    throw PeerError(rank_name(gone_) + " destroyed its detector before phase " + std::to_string(phase_) +
                    " ended");
  }
  if (turns_passive()) turn_passive(site, out);
  if (starts_wave()) give_inner(site, Start{}, out);
}

void Phases::turn_passive(const Site& site, Out& out) {
  passive_ = true;
  if (!inner_) {
    counter_.idle(site, out.counter);
    relay_counter(site, out);
    return;
  }
  if (until_passive_.empty()) return give_inner(site, Idle{}, out);
  const std::uint64_t phase = phase_;
  auto waiting = std::exchange(until_passive_, {});
  give_inner(site, Idle{}, out);
  for (auto& [from, inner] : waiting) {
    if (phase_ == phase) take(site, from, inner, out);
  }
}

void Phases::on(const Site& site, NodeId from, Message message, Out& out) {
  const std::uint64_t phase = std::visit([](const auto& held) { return held.phase; }, message);
  if (phase > phase_) {
    if (phase != phase_ + 1) wire::throw_malformed("it is more than one phase ahead");
    out.note("early for its phase");
    next_phase_.emplace_back(from, std::move(message));
  } else if (phase == phase_ || std::holds_alternative<InPhase<Gone>>(message)) {
    std::visit([&](auto& held) { take(site, from, held.body, out); }, message);
  } else {
    out.note("late for its phase");
  }
}

void Phases::on_timer(const Site& site, TimerId id, Out& out) {
  if (inner_ && !inner_done_) {
    inner_timers_ &= ~(1U << id);
    step_inner(site, Event::timeout(id), out);
  } else {
    counter_.on_timer(site, out.counter);
    relay_counter(site, out);
  }
}

template <class Body>
void Phases::take(const Site& site, NodeId from, const Body& body, Out& out) {
  counter_.on(site, from, body, out.counter);
  relay_counter(site, out);
}

void Phases::relay_counter(const Site& site, Out& out) {
  for (auto& sent : out.counter.sends) {
    std::visit([&](auto& body) { send(sent.to, std::move(body), out); }, sent.message);
  }
  for (const std::string_view note : out.counter.notes) out.note(note);
  for (const TimerChange change : out.counter.timers) out.change_timer(change);
  const bool verdict = out.counter.terminated;
  out.counter.clear();
  if (verdict) end_phase(site, out);
}

void Phases::end_phase(const Site& site, Out& out) {
  out.phase_ended = true;
  ++phase_;
  std::swap(results_, counter_.totals());
  counter_.restart();
  busy_workers_ = workers_;
  passive_ = inner_done_ = false;
  probe_.begin_phase();
  release_parent(out);  // Until the first use in the new phase.
  if (inner_) {
    inner_ = algorithm_.make(inner_site(site));
    start_inner(site, out);
  }
  if (next_phase_.empty()) return;
  for (auto& [from, message] : std::exchange(next_phase_, {})) on(site, from, std::move(message), out);
}

// The algorithm in front

Site Phases::inner_site(const Site& site) const {
  return {site.self, algorithm_.info.needs.size_told(site.size), neighbours_};
}

void Phases::take(const Site& site, NodeId from, Inner& inner, Out& out) {
  if (!inner_) throw PeerError(rank_name(from) + " runs a detector other than " + std::string(algorithm()));
  require_link(site, from);
  if (passive_) {
    step_inner(site, Event::message(from, inner.bytes), out);
  } else {
    until_passive_.emplace_back(from, std::move(inner));
  }
}

void Phases::start_inner(const Site& site, Out& out) {
  if (algorithm_.type->handlers.start) step_inner(site, {.kind = Event::Kind::start}, out);
}

void Phases::give_inner(const Site& site, const Contract::Input& input, Out& out) {
  step_inner(site, Event::given(input), out);
}

void Phases::step_inner(const Site& site, const Event& event, Out& out) {
  const Site its_site = inner_site(site);
  inner_.step(its_site, event, out.inner);
  const auto& did = out.inner.outputs.as<Contract::Outputs>();
  for (auto& sent : out.inner.sends) send(sent.to, Inner{std::move(sent.message)}, out);
  if (did.wave_begun) ++out.waves;
  if (inner_done_) return;
  for (const TimerChange change : out.inner.timers) {
    inner_timers_ = change.after ? inner_timers_ | (1U << change.id) : inner_timers_ & ~(1U << change.id);
    out.change_timer(change);
  }
  may_start_ =
      initiator_ && passive_ && !did.terminated && inner_.status<Contract::Status>(its_site).may_start;
  if (!did.terminated) return;
  ensure(passive_, "a detector announces termination only at a passive node");
  inner_done_ = true;
  for (TimerId id = 0; inner_timers_ != 0; ++id, inner_timers_ >>= 1U) out.cancel_timer(id);
  counter_.idle(site, out.counter);
  relay_counter(site, out);
}

// Stall probes

void Phases::begin_probe(const Site& site, Out& out) {
  ask_everyone(site, probe_.first_round(site.size), out);
}

void Phases::repeat_probe(const Site& site, Out& out) { ask_everyone(site, probe_.second_round(), out); }

void Phases::ask_everyone(const Site& site, StallProbe::Inquiry inquiry, Out& out) {
  for (const NodeId other : others(site)) send(other, inquiry, out);
  probe_.record(site.self, status(inquiry.round));
}

void Phases::take(const Site& /*site*/, NodeId from, const StallProbe::Inquiry& inquiry, Out& out) {
  send(from, status(inquiry.round), out);
}

void Phases::take(const Site& /*site*/, NodeId from, const StallProbe::Status& status, Out& /*out*/) {
  probe_.record(from, status);
}

StallProbe::Status Phases::status(std::uint64_t round) {
  StallProbe::Status status = probe_.status(round, busy_workers_ > 0);
  for (const auto& hold : holds_) status.holds.push_back(hold.first);
  return status;
}

}  // namespace tacet::termination
