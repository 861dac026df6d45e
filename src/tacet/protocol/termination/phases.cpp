#include "tacet/protocol/termination/phases.hpp"

#include <algorithm>
#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::termination {
namespace {

std::vector<NodeId> all_but(NodeId self, NodeId size) {
  std::vector<NodeId> others;
  for (NodeId node = 0; node < size; ++node) {
    if (node != self) others.push_back(node);
  }
  return others;
}

std::string rank_name(NodeId node) { return "rank " + std::to_string(node); }

}  // namespace

Phases::Phases(Setup setup)
    : self_(setup.self),
      size_(setup.size),
      counter_(self_, setup.forest.value_or(Forest::grove(size_)), setup.window) {
  const Runnable& algorithm = find_runnable(setup.algorithm);
  info_ = algorithm.info;
  if (info_.needs.links)
    neighbours_ = setup.neighbours ? std::move(*setup.neighbours) : all_but(self_, size_);
  if (info_.name == VectorCounter::variants().front().info.name) return;
  inner_ = algorithm.make(site());
}

template <class Body>
void Phases::send(NodeId to, Body body, Out& out) const {
  out.send(to, Message{phase_});
  out.sends.back().message.body.emplace<Body>(std::move(body));
}

// Nodes that disagree on the algorithm, or on a link, could otherwise wait for each other for ever.
void Phases::greet(Out& out) const {
  const std::string name(info_.name);
  for (const NodeId neighbour : neighbours_) send(neighbour, Hello{name, true}, out);
  if (size_ > 1) send((self_ + 1) % size_, Hello{name, false}, out);
}

// If some nodes leave and others wait, then somewhere on a ring one that leaves is followed by one that
// waits. After a survey, the program knows that the phase is stuck, and the others are left to find out
// alike.
void Phases::depart(Out& out) const {
  if (size_ > 1 && !surveyed_) send((self_ + 1) % size_, Gone{}, out);
}

bool Phases::linked(NodeId peer) const {
  return !info_.needs.links || peer == self_ ||
         std::binary_search(neighbours_.begin(), neighbours_.end(), peer);
}

Site Phases::site() const { return {self_, info_.needs.size_told(size_), neighbours_}; }

void Phases::require_work(const char* action) const {
  if (!has_work()) throw UsageError(std::string("a rank cannot ") + action + " while it is idle");
}

void Phases::add_worker() {
  require_work("add a worker");
  ++workers_;
  ++busy_workers_;
}

void Phases::remove_worker(bool busy) {
  --workers_;
  if (busy) rest();
}

void Phases::rest() {
  ensure(busy_workers_ > 0, "only a busy worker comes to rest");
  --busy_workers_;
}

void Phases::wake_by_message(NodeId from, std::uint64_t count, Out& out) {
  if (inner_done_ || (passive_ && from == self_)) {
    throw UsageError("a message from " + rank_name(from) + " was not counted as sent in this phase");
  }
  ++busy_workers_;
  passive_ = false;
  tally(from, 0, count, out);
}

void Phases::wake_by_hold() {
  if (!held()) throw UsageError("a rank cannot send while it is idle, unless it has a hold");
  ++busy_workers_;
}

void Phases::tally(NodeId peer, std::uint64_t sent, std::uint64_t received, Out& out) {
  sent_.add(peer, static_cast<std::int64_t>(sent));
  received_ += received;
  if (peer == self_) {
    to_self_ += static_cast<std::int64_t>(sent - received);
  } else if (inner_) {
    inner_->tally(site(), peer, sent, received, inner_out_);
    relay_inner(out);
  } else {
    counter_.tally(site(), peer, sent, received, counter_out_);
  }
}

void Phases::hold(const std::string& label) {
  require_work("take a hold");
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

// The nodes with no lower neighbour initiate: few on most graphs, and at least one in each component.
bool Phases::starts_wave() const {
  if (!inner_ || !passive_ || inner_done_) return false;
  const bool lowest = neighbours_.empty() || neighbours_.front() > self_;
  return (info_.needs.single_initiator ? self_ == 0 : lowest) && inner_->may_start(site());
}

bool Phases::can_advance() const {
  return turns_passive() || starts_wave() || (gone_ != no_node && !has_work());
}

void Phases::advance(Out& out) {
  if (gone_ != no_node && !has_work()) {
    throw PeerError(rank_name(gone_) + " destroyed its detector before phase " + std::to_string(phase_) +
                    " ended");
  }
  if (turns_passive()) turn_passive(out);
  if (starts_wave()) {
    inner_->start(site(), inner_out_);
    relay_inner(out);
  }
}

void Phases::turn_passive(Out& out) {
  passive_ = true;
  if (!inner_) {
    counter_.idle(site(), counter_out_);
    relay_counter(out);
    return;
  }
  const std::uint64_t phase = phase_;
  const auto waiting = std::exchange(until_passive_, {});
  inner_->idle(site(), inner_out_);
  relay_inner(out);
  for (const auto& [from, inner] : waiting) {
    if (phase_ == phase) take(from, inner, out);
  }
}

void Phases::on(NodeId from, Message message, Out& out) {
  if (message.phase > phase_) {
    if (message.phase != phase_ + 1) wire::throw_malformed("it is more than one phase ahead");
    out.note("early for its phase");
    next_phase_.emplace_back(from, std::move(message));
  } else if (message.phase == phase_ || std::holds_alternative<Gone>(message.body)) {
    std::visit([&](const auto& body) { take(from, body, out); }, message.body);
  } else {
    out.note("late for its phase");
  }
}

void Phases::on_timer(Out& out) {
  if (inner_ && !inner_done_) {
    inner_->on_timer(site(), inner_out_);
    relay_inner(out);
  } else {
    counter_.on_timer(site(), counter_out_);
    relay_counter(out);
  }
}

template <class Body>
void Phases::take(NodeId from, const Body& body, Out& out) {
  counter_.on(site(), from, body, counter_out_);
  relay_counter(out);
}

void Phases::take(NodeId from, const Inner& inner, Out& out) {
  if (!inner_) throw PeerError(rank_name(from) + " runs a detector other than " + std::string(info_.name));
  require_link(from);
  if (passive_) {
    inner_->on(site(), from, inner.bytes, inner_out_);
    relay_inner(out);
  } else {
    until_passive_.emplace_back(from, inner);
  }
}

void Phases::take(NodeId from, const Survey::Inquiry& inquiry, Out& out) {
  send(from, status(inquiry.round), out);
}

void Phases::take(NodeId from, const Survey::Status& status, Out& /*out*/) { survey_.record(from, status); }

void Phases::take(NodeId from, const Hello& hello, Out& /*out*/) {
  if (hello.algorithm != info_.name) {
    throw PeerError(rank_name(from) + " runs " + hello.algorithm + ", but " + rank_name(self_) + " runs " +
                    std::string(info_.name));
  }
  if (hello.neighbour) require_link(from);
}

void Phases::require_link(NodeId from) const {
  if (linked(from)) return;
  throw PeerError(rank_name(from) + " declares " + rank_name(self_) + " as a neighbour, but not the reverse");
}

void Phases::take(NodeId from, const Gone& /*gone*/, Out& /*out*/) { gone_ = from; }

void Phases::relay_inner(Out& out) {
  for (auto& sent : inner_out_.sends) send(sent.to, Inner{std::move(sent.message)}, out);
  if (inner_out_.wave_begun) out.begin_wave();
  const bool verdict = inner_out_.terminated && !inner_done_;
  if (!inner_done_) out.relay_timers(inner_out_);
  inner_out_.clear();
  if (!verdict) return;
  inner_done_ = true;
  out.cancel_timer();
  counter_.idle(site(), counter_out_);
  relay_counter(out);
}

void Phases::relay_counter(Out& out) {
  for (auto& sent : counter_out_.sends) {
    std::visit([&](auto& body) { send(sent.to, std::move(body), out); }, sent.message);
  }
  for (const std::string_view note : counter_out_.notes) out.note(note);
  out.relay_timers(counter_out_);
  const bool verdict = counter_out_.terminated;
  counter_out_.clear();
  if (verdict) end_phase(out);
}

void Phases::end_phase(Out& out) {
  out.announce();
  ++phase_;
  std::swap(results_, counter_.totals());
  counter_.restart();
  if (inner_) inner_->restart(site());
  busy_workers_ = workers_;
  passive_ = inner_done_ = surveyed_ = false;
  sent_.clear();
  received_ = 0;
  for (auto& [from, message] : std::exchange(next_phase_, {})) on(from, std::move(message), out);
}

void Phases::begin_survey(Out& out) { ask_everyone(survey_.first_round(size_), out); }

void Phases::repeat_survey(Out& out) { ask_everyone(survey_.second_round(), out); }

StallReport Phases::finish_survey() {
  surveyed_ = true;
  return survey_.finish(phase_);
}

void Phases::ask_everyone(Survey::Inquiry inquiry, Out& out) {
  for (const NodeId other : all_but(self_, size_)) send(other, inquiry, out);
  survey_.record(self_, status(inquiry.round));
}

Survey::Status Phases::status(std::uint64_t round) {
  Survey::Status status{
      .round = round, .busy = busy_workers_ > 0, .sent = sent_.entries(), .received = received_};
  for (const auto& hold : holds_) status.holds.push_back(hold.first);
  return status;
}

void Phases::save(wire::Bytes& out) const {
  wire::encode(out, *this);
  if (inner_) inner_->save(out);
}

void Phases::load(wire::Reader& in) {
  wire::decode(in, *this);
  if (inner_) inner_->load(in);
}

}  // namespace tacet::termination
