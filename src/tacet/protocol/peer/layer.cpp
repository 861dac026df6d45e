#include "tacet/protocol/peer/layer.hpp"

#include <algorithm>
#include <utility>

namespace tacet::peer {
namespace {

using Kind = Notice::Kind;

std::string name(NodeId peer) { return "peer " + std::to_string(peer); }

}  // namespace

const char* objection_to(const Info& detector) {
  if (!detector.needs.links) return "does not follow links";
  if (detector.needs.synchronous) return "needs synchronous messages";
  if (detector.needs.bounded_delay) return "needs a bound on delays";
  return detector.needs.quorums ? "needs quorums" : nullptr;
}

Layer::Layer(const AnyAlgorithm& detector, const Site& site, std::uint64_t incarnation, bool founder,
             const std::vector<Identity>& neighbours)
    : needs_(detector.info.needs),
      tolerates_(detector.info.tolerates),
      self_{site.self, incarnation},
      joined_(founder),
      working_(founder && (!needs_.single_source || site.self == 0)) {
  for (const Identity peer : neighbours) add_link(peer);
  detector_ = detector.make(inner(site));
}

void Layer::on_start(const Site& site, Out& out) {
  step(site, {.kind = Event::Kind::start}, out);
  give(site, termination::WaitFor{neighbours_}, out);
  settle(site, out);
}

// The computation.

void Layer::on(const Site& site, const Send& send, Out& out) {
  ensure(working_, "only a peer with work sends");
  if (is_open(send.to)) return transmit(site, send.to, std::string(send.text), out);
  out.notices.push_back({Kind::lost, send.to, std::string(send.text)});
}

void Layer::transmit(const Site& site, NodeId to, const std::optional<std::string>& text, Out& out) {
  links_.at(to).unacknowledged.push_back(text);
  backlog_ += text ? text->size() : 0;
  wire::Bytes tag = give(site, termination::Sent{to}, out).tag;
  out.send(to, Data{std::move(tag), text});
}

void Layer::receive(const Site& site, NodeId from, const Data& data, Out& out) {
  if (stage_ == Stage::stopped) {
    return fail({name(from) + " sent work to " + name(self_.id) +
                 ", whose detector had announced: they were cut off from each other, or it is wrong"},
                out);
  }
  out.send(from, Ack{});
  if (needs_.fifo && std::ranges::count(held_, from, &Held::from) > 0) return held_.push_back({from, data});
  deliver(site, from, data, out);
}

void Layer::deliver(const Site& site, NodeId from, const Data& data, Out& out) {
  if (!active_ && data.text && expected_ && !std::ranges::binary_search(*expected_, from))
    return fail({name(from) + " sent a message to " + name(self_.id) + ", which did not expect one from it"},
                out);
  active_ = true;
  const bool in_transit = give(site, termination::Received{from, data.tag}, out).findings.in_transit;
  if (data.text) {
    if (in_transit) out.notices.push_back({Kind::in_transit, from, *data.text});
    out.notices.push_back({Kind::message, from, *data.text});
  }
  working_ = std::exchange(knocking_, false) || working_ || data.text;
  answer_knocks(site, out);
}

void Layer::receive(const Site& site, NodeId from, Ack /*ack*/, Out& out) {
  auto& unacknowledged = links_.at(from).unacknowledged;
  if (unacknowledged.empty()) return fail({name(from) + " acknowledged a message that was never sent"}, out);
  backlog_ -= unacknowledged.front() ? unacknowledged.front()->size() : 0;
  unacknowledged.pop_front();
  close_if_drained(site, from, out);
}

void Layer::on(const Site& site, const Expect& expect, Out& out) {
  expected_ = expect.peers;
  std::ranges::sort(*expected_);
  give(site, termination::WaitFor{*expected_}, out);
}

void Layer::on(const Site& /*site*/, Idle /*idle*/, Out& /*out*/) { working_ = false; }

bool Layer::awaits_acks() const {
  return std::ranges::any_of(links_, [](const auto& entry) { return !entry.second.unacknowledged.empty(); });
}

// Ends each step: the detector gets what has waited for this peer to be passive.
void Layer::settle(const Site& site, Out& out) {
  ensure(ended() || active_ || !working_, "the detector knows of the program's work");
  const bool links_change = tolerates_.new_links || tolerates_.failed_links;
  while (!ended() && !working_ && !(links_change && awaits_acks())) {
    if (std::exchange(active_, false)) {
      give(site, termination::Idle{}, out);
    } else if (!held_.empty()) {
      const Held next = std::move(held_.front());
      held_.pop_front();
      if (const auto* data = std::get_if<Data>(&next.message)) {
        deliver(site, next.from, *data, out);
      } else {
        step(site, Event::message(next.from, std::get<Control>(next.message).bytes), out);
      }
    } else if (!due_.empty()) {
      step(site, Event::timeout(due_.extract(due_.begin()).value()), out);
    } else {
      break;
    }
  }
  if (!ended() && unreported_ && !awaits_acks()) report(out);
}

// Work from outside.

void Layer::on(const Site& /*site*/, Wake /*wake*/, Out& out) {
  if (active_) {
    working_ = true;
  } else if (!std::exchange(knocking_, true)) {
    flood(no_node, Knock{self_.id, ++knocks_[self_.id].number}, out);
  }
}

void Layer::receive(const Site& site, NodeId from, Knock knock, Out& out) {
  Knocked& last = knocks_[knock.from];
  if (knock.number <= last.number) return;
  last = {knock.number, from};
  if (active_) {
    answer_knocks(site, out);
  } else {
    flood(from, knock, out);
  }
}

void Layer::answer_knocks(const Site& site, Out& out) {
  for (auto& [peer, knock] : knocks_) {
    const NodeId via = std::exchange(knock.via, no_node);
    if (is_open(via)) transmit(site, via, std::nullopt, out);
  }
}

// Links.

bool Layer::knows(NodeId peer) const {
  const auto first = acquaintances_.known.lower_bound({peer, 0});
  return first != acquaintances_.known.end() && first->id == peer;
}

std::vector<NodeId> Layer::open_links() const {
  std::vector<NodeId> open = neighbours_;
  std::erase_if(open, [&](NodeId peer) { return !is_open(peer); });
  return open;
}

void Layer::add_link(Identity peer) {
  ensure(links_.emplace(peer.id, Link{peer.incarnation}).second, "a link is down before it comes up again");
  neighbours_.insert(std::ranges::lower_bound(neighbours_, peer.id), peer.id);
  acquaintances_.known.insert(peer);
}

void Layer::on(const Site& site, LinkUp up, Out& out) {
  const NodeId peer = up.peer.id;
  const char* objection = stage_ == Stage::stopped ? "the computation is over"
                          : !tolerates_new_links() ? "its detector does not tolerate new links"
                          : knows(peer) && !acquaintances_.known.contains(up.peer)
                              ? "the id has been used before"
                              : nullptr;
  if (objection != nullptr) {
    out.note("link refused");
    out.send(peer, Refusal{name(self_.id) + " refused the link: " + objection});
    return out.hang_up.push_back(peer);
  }
  joined_ = true;
  add_link(up.peer);
  out.notices.push_back({Kind::link_up, peer});
  step(site, {.kind = Event::Kind::link_up, .peer = peer}, out);
}

void Layer::receive(const Site& site, NodeId from, const Refusal& refusal, Out& out) {
  if (links_.size() == 1 && acquaintances_.known.size() == 1) return fail({refusal.reason}, out);
  drop_link(site, from, refusal.reason, false, out);
}

void Layer::on(const Site& site, const LinkDown& down, Out& out) {
  if (is_linked(down.peer)) drop_link(site, down.peer, down.reason, true, out);
}

void Layer::on(const Site& /*site*/, Disconnect disconnect, Out& out) {
  if (!is_open(disconnect.peer)) return;
  links_.at(disconnect.peer).closing = true;
  out.send(disconnect.peer, Close{});
}

void Layer::receive(const Site& site, NodeId from, Close /*close*/, Out& out) {
  on(site, Disconnect{from}, out);
  links_.at(from).closed = true;
  close_if_drained(site, from, out);
}

void Layer::close_if_drained(const Site& site, NodeId peer, Out& out) {
  const Link& link = links_.at(peer);
  if (link.closed && link.unacknowledged.empty()) drop_link(site, peer, "it was disconnected", false, out);
}

void Layer::on(const Site& /*site*/, Depart /*depart*/, Out& out) {
  ensure(may_leave(), "a peer leaves while it is passive");
  flood(no_node, Leave{acquaintances_}, out);
  end(Stage::left, out);
}

void Layer::receive(const Site& site, NodeId from, const Leave& leave, Out& out) {
  acquaintances_.add(leave.acquaintances);
  acquaintances_.departed.insert({from, links_.at(from).incarnation});
  drop_link(site, from, "it left", false, out);
}

void Layer::drop_link(const Site& site, NodeId peer, const std::string& reason, bool in_doubt, Out& out) {
  // The basic messages among what waits have been acknowledged.
  for (Held& held : std::exchange(held_, {})) {
    if (held.from != peer) {
      held_.push_back(std::move(held));
    } else if (const auto* data = std::get_if<Data>(&held.message)) {
      deliver(site, peer, *data, out);
    }
  }
  const Link link = std::move(links_.extract(peer).mapped());
  std::erase(neighbours_, peer);
  out.hang_up.push_back(peer);
  out.notices.push_back({Kind::link_down, peer, reason});
  for (const std::optional<std::string>& text : link.unacknowledged) {
    if (!text) continue;
    backlog_ -= text->size();
    out.notices.push_back({in_doubt ? Kind::maybe_lost : Kind::lost, peer, *text});
    working_ = true;
  }
  if (!tolerates_failed_links()) {
    return fail({name(self_.id) + " lost its link to " + name(peer) + " (" + reason +
                 "), which its detector does not tolerate"},
                out);
  }
  if (stage_ == Stage::stopped && !unreported_) unreported_ = roll_call_.reports().at(self_);
  step(site, {.kind = Event::Kind::link_down, .peer = peer}, out);
}

// The detector.

Site Layer::inner(const Site& site) const {
  return {.self = site.self, .size = needs_.size_told(site.size), .neighbours = neighbours_, .now = site.now};
}

termination::Contract::Status Layer::status(const Site& site) const {
  return detector_.status<termination::Contract::Status>(inner(site));
}

bool Layer::may_start(const Site& site) const {
  return stage_ == Stage::running && joined_ && !active_ && (!needs_.single_initiator || self_.id == 0) &&
         status(site).may_start;
}

void Layer::on(const Site& site, Start /*start*/, Out& out) { give(site, termination::Start{}, out); }

void Layer::receive(const Site& /*site*/, NodeId from, const Control& control, Out& /*out*/) {
  held_.push_back({from, control});
}

void Layer::on_timer(const Site& site, TimerId id, Out& out) {
  due_.insert(id);
  settle(site, out);
}

termination::Contract::Outputs Layer::give(const Site& site, const termination::Contract::Input& input,
                                           Out& out) {
  return step(site, Event::given(input), out);
}

termination::Contract::Outputs Layer::step(const Site& site, const Event& event, Out& out) {
  AnyOut did;
  detector_.step(inner(site), event, did);
  for (auto& [to, message] : did.sends) {
    ensure(is_linked(to), "a detector's messages follow its links");
    out.send(to, Control{std::move(message)});
  }
  for (const TimerChange& change : did.timers) due_.erase(change.id);
  out.relay_timers(did);
  for (const std::string_view note : did.notes) out.note(note);

  auto outputs = did.outputs.as<termination::Contract::Outputs>();
  const termination::Findings& found = outputs.findings;
  if (found.record) out.notices.push_back({Kind::record});
  if (found.snapshot_complete) out.notices.push_back({Kind::snapshot_complete});
  if (found.deadlocked && !found.deadlocked->empty())
    out.notices.push_back({.kind = Kind::deadlocked, .deadlocked = *found.deadlocked});
  if (found.cut_off) {
    fail({"a wave reached only " + std::to_string(*found.cut_off) + " of " + std::to_string(site.size) +
              " peers: the others are dead or cut off",
          *found.cut_off},
         out);
  } else if (outputs.terminated && stage_ == Stage::running) {
    stop(site, event.kind == Event::Kind::message && !outputs.wave_won ? event.peer : no_node, out);
  }
  return outputs;
}

// The end.

void Layer::stop(const Site& site, NodeId informant, Out& out) {
  const auto is_work = [](const Held& held) { return std::holds_alternative<Data>(held.message); };
  if (active_ || std::ranges::any_of(held_, is_work))
    return fail({"the detector announced termination at " + name(self_.id) + ", which had work"}, out);
  stage_ = Stage::stopped;
  // Reports are passed on only from now, when no link can be added that would miss them.
  for (const auto& [from, earlier] : roll_call_.reports()) flood(from.id, earlier, out);
  const termination::WaveView last = wave(site);
  unreported_ = {.from = self_, .initiator = last.initiator, .parent = last.parent, .informant = informant};
}

void Layer::report(Out& out) {
  Report own = *std::exchange(unreported_, std::nullopt);
  own.acquaintances = acquaintances_;
  own.links.clear();
  for (const auto& [peer, link] : links_) own.links.push_back({peer, link.incarnation});
  roll_call_.add(own);
  flood(no_node, own, out);
  read_roll(out);
}

void Layer::receive(const Site& /*site*/, NodeId from, const Report& report, Out& out) {
  if (!roll_call_.add(report) || stage_ != Stage::stopped) return;
  flood(from, report, out);
  read_roll(out);
}

// Each neighbour has been sent all that this peer knows, so it ends too before it sees the link close.
void Layer::read_roll(Out& out) {
  const auto result = roll_call_.result(self_);
  if (std::holds_alternative<RollCall::AllPresent>(result)) end(Stage::terminated, out);
  if (const auto* failure = std::get_if<Failure>(&result)) fail(*failure, out);
}

void Layer::on(const Site& /*site*/, const Abort& abort, Out& out) {
  fail({name(self_.id) + " failed: " + abort.reason}, out);
}

void Layer::receive(const Site& /*site*/, NodeId /*from*/, const Failure& failure, Out& out) {
  fail(failure, out);
}

void Layer::fail(Failure failure, Out& out) {
  if (ended()) return;
  failure_ = std::move(failure);
  flood(no_node, failure_, out);
  end(Stage::failed, out);
}

void Layer::end(Stage stage, Out& out) {
  stage_ = stage;
  out.hang_up.insert(out.hang_up.end(), neighbours_.begin(), neighbours_.end());
}

void Layer::flood(NodeId except, const Message& message, Out& out) const {
  for (const NodeId peer : neighbours_) {
    if (peer != except) out.send(peer, message);
  }
}

}  // namespace tacet::peer
