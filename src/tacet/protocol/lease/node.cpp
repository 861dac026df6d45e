// A Node's links, its disk, and the membership that it takes to be in force. node_changes.cpp changes that.

#include "tacet/protocol/lease/node.hpp"

#include <algorithm>

#include "tacet/base/error.hpp"

namespace tacet::lease {

Node::Node(Setup setup) : setup_(std::move(setup)), agent_(setup_.config) {}

void Node::on_restart(const Site& site, const std::optional<Stored>& stored, Out& out) {
  stored_ = stored.value_or(Stored{});
  membership_ = belongs() ? stored_.membership : Membership::unformed(setup_.peers);
  Config config = this->config();
  config.has_disk = !setup_.address.empty();
  config.self = own_seat() == nobody ? self_as_guest : own_seat();
  config.members = membership_.seats.size();
  config.version = membership_.version;
  agent_ = Agent(config);
  drive(site, out, [&](auto& lock) { lock.on_restart(site, stored_.voter, out); });
  // It may have stopped between hearing that it is a founder and writing that it has joined.
  if (belongs() && !stored_.voter.joined) adopt(site, membership_, out);
  step(site, out, [] {});
}

void Node::on(const Site& site, Agent::Hangup hangup, Out& out) {
  std::erase_if(changes_, [&](const Change& change) { return change.session == hangup.session; });
  step(site, out, [&] { agent_.on(site, hangup, out); });
}

void Node::on(const Site& site, Stop stop, Out& out) {
  const std::size_t first = out.sends.size();
  agent_.on(site, stop, out);
  collect(out, first);
  if (voted_.changed) out.stored = stored_;
}

void Node::on(const Site& site, const Reached& reached, Out& out) {
  std::vector<std::string>& addresses = links_.at(reached.link).answers_at;
  if (std::ranges::count(addresses, reached.address) == 0) addresses.push_back(reached.address);
  step(site, out, [&] { unreviewed_ = true; });
}

void Node::on(const Site& site, NodeId from, const Greeting& greeting, Out& out) {
  const std::size_t seats = greeting.membership.seats.size();
  if (!greeting.membership.is_sound() || greeting.run == 0 || greeting.phase > Phase::refused ||
      greeting.verdict > Verdict::contested ||
      (!greeting.occupants.empty() && greeting.occupants.size() != seats)) {
    throw BadMessage("a greeting is out of range");
  }
  const auto link = links_.find(from);
  if (link == links_.end()) return;
  link->second.heard = greeting;
  step(site, out, [&] { unreviewed_ = true; });
}

void Node::link_up(const Site& site, NodeId link, Out& out) {
  links_.try_emplace(link);
  step(site, out, [&] { unreviewed_ = true; });
}

void Node::link_down(const Site& site, NodeId link, Out& out) {
  const auto found = links_.find(link);
  if (found == links_.end()) return;
  connect(site, link, found->second, nobody, out);
  links_.erase(found);
  std::erase(owed_promises_, link);
  step(site, out, [&] { unreviewed_ = true; });
}

void Node::on_stored(const Site& site, Out& out) {
  if (std::exchange(agreed_.writing, false)) unreviewed_ = true;
  step(site, out, [&] {
    if (std::exchange(voted_.writing, false))
      agent_.drive(site, out, [&](auto& lock) { lock.on_stored(site, out); });
  });
}

void Node::on_timer(const Site& site, Out& out) {
  step(site, out, [&] { agent_.drive(site, out, [&](auto& lock) { lock.on_timer(site, out); }); });
}

Phase Node::phase() const {
  return refusal_ && lock().phase() != Phase::stopped ? Phase::refused : lock().phase();
}

MemberSet Node::voting() const {
  MemberSet members = phase() == Phase::voting ? only(config().self) : 0;
  for (const auto& [id, link] : links_) {
    if (link.peer < max_members && link.heard->phase == Phase::voting) members |= only(link.peer);
  }
  return members;
}

void Node::for_each_address(const auto& visit) const {
  const auto unless_own = [&](const std::string& address) {
    if (address != setup_.address) visit(address);
  };
  // A restored disk may have an older list than these.
  std::ranges::for_each(setup_.peers, unless_own);
  std::ranges::for_each(membership_.seats, unless_own, &Seat::address);
  for (const Change& change : changes_) unless_own(change.order.address);
}

std::vector<std::string> Node::addresses() const {
  std::vector<std::string> all;
  for_each_address([&](const std::string& address) { all.push_back(address); });
  return all;
}

bool Node::dials(std::string_view address) const {
  bool found = false;
  for_each_address([&](const std::string& one) { found = found || one == address; });
  return found;
}

// Takes over what the lock has sent, from `first` on, and what it wants stored.
void Node::collect(Out& out, std::size_t first) {
  for (std::size_t i = first; i < out.sends.size(); ++i) {
    NodeId& to = out.sends[i].to;
    to = to < max_members ? seat_links_[to] : to - first_guest;
  }
  if (!out.voter_state) return;
  stored_.voter = std::move(*out.voter_state);
  out.voter_state.reset();
  voted_.changed = true;
}

void Node::finish(const Site& site, Out& out) {
  if (due_ != never) out.set_timer(ticks_until(std::min(due_, lock().next_tick()), time_at(site)));
  if ((!voted_.changed && !agreed_.changed) || voted_.writing || agreed_.writing) return;
  for (Part* part : {&voted_, &agreed_}) part->writing = std::exchange(part->changed, false);
  out.stored = stored_;
}

Peer Node::peer_on(NodeId link) const {
  const auto found = links_.find(link);
  return found == links_.end() ? nobody : found->second.peer;
}

std::uint64_t Node::identity() const {
  return stored_.voter.identity != 0 ? stored_.voter.identity : config().run;
}

Peer Node::own_seat() const {
  return !membership_.formed() || membership_.has(setup_.address, identity())
             ? membership_.seat_at(setup_.address)
             : nobody;
}

void Node::review(const Site& site, Out& out) {
  if (lock().phase() == Phase::stopped) return;
  out.reviewed = true;
  unreviewed_ = false;
  for (int passes = 0;; ++passes) {
    ensure(passes < 100, "an agent's view of the members settles");
    if (std::optional<Membership> next = learn()) adopt(site, std::move(*next), out);
    admission_.judge({config(), membership_, own_seat(), time_at(site)}, links_);
    hear_of_init(site, out);
    heed_objections(site, out);
    due_ = admission_.next_due();
    reviewed_at_ = progress();
    // The far end must have the greeting before anything that the lock sends.
    greet(out);
    for (auto& [id, link] : links_) connect(site, id, link, peer_for(id, link), out);
    catch_up(site, out);
    hand_over(site, out);
    pursue_changes(site, out);
    send_promises(out);
    if (progress() == reviewed_at_ && !learn()) break;
  }
  ensure(phase() != Phase::voting || belongs() || !config().guards->checks_identity(),
         "a member that votes has a cluster");
}

// The membership that should replace the one that it has, if any.
std::optional<Membership> Node::learn() const {
  if (!config().guards->checks_identity()) return std::nullopt;
  if (const Membership* chosen = proposer_.chosen()) return *chosen;
  const Membership* best = belongs() ? &membership_ : likeliest_cluster();
  if (best == nullptr) {
    if (membership_.formed())
      return is_cluster_gone() ? std::optional(Membership::unformed(setup_.peers)) : std::nullopt;
    const std::vector<std::uint64_t> founders = lock().member().founders();
    return founders.empty() ? std::nullopt : std::optional(membership_.founded_by(founders));
  }
  const auto prefer = [&](const Membership& other) {
    if (other.cluster == best->cluster && other.version >= best->version + (&other == &membership_ ? 0 : 1))
      best = &other;
  };
  prefer(membership_);
  for (const auto& [id, link] : links_) {
    if (link.heard) prefer(link.heard->membership);
  }
  return best == &membership_ ? std::nullopt : std::optional(*best);
}

// An empty agent that has heard of a cluster founds another only once it finds every seat of that one empty.
bool Node::is_cluster_gone() const {
  const auto is_empty = [&](const Seat& seat) {
    return seat.address == setup_.address || std::ranges::any_of(links_, [&](const auto& entry) {
             const Link& link = entry.second;
             return link.is_verified() && link.heard->address == seat.address &&
                    link.heard->identity != seat.identity;
           });
  };
  return config().has_disk && std::ranges::all_of(membership_.seats, is_empty);
}

// For an agent that belongs to none: one that has a seat for it, or else the one with the most members in
// reach. Those count that it does not dial, for its --peers may be old.
const Membership* Node::likeliest_cluster() const {
  std::map<std::uint64_t, int> weights{{membership_.cluster, 1}};
  const Membership* best = nullptr;
  for (const auto& [id, link] : links_) {
    if (!link.heard) continue;
    const Membership& theirs = link.heard->membership;
    if (theirs.has(setup_.address, identity())) return &theirs;
    const bool seated = theirs.has(link.heard->address, link.heard->identity);
    if (!link.heard->belongs || !theirs.formed() || (link.answers_at.empty() && !seated)) continue;
    weights[theirs.cluster] += 2;
    if (best == nullptr || weights[theirs.cluster] > weights[best->cluster]) best = &theirs;
  }
  return best;
}

void Node::adopt(const Site& site, Membership next, Out& out) {
  for (auto& [id, link] : links_) connect(site, id, link, nobody, out);
  // The holders of a cluster that is gone may still run.
  if (!next.formed()) drive(site, out, [&](auto& lock) { lock.on(site, ForgetVotes{}, out); });
  membership_ = std::move(next);
  proposer_ = {};
  owed_promises_.clear();
  handovers_.clear();
  enough_handovers_at_ = settle_change_at_ = never;
  const bool seated = own_seat() != nobody;
  if (membership_.formed() && (belongs() || seated) && stored_.membership != membership_) {
    stored_.membership = membership_;
    stored_.acceptor = {};
    agreed_.changed = true;
  }
  const Reseat reseat{.self = seated ? own_seat() : self_as_guest,
                      .members = static_cast<std::uint32_t>(membership_.seats.size()),
                      .version = membership_.version,
                      .founder = seated && membership_.formed() && membership_.version == 0};
  drive(site, out, [&](auto& lock) { lock.on(site, reseat, out); });
}

// The operator's word passes between the founders, and is forgotten by one that finds a cluster without it.
void Node::hear_of_init(const Site& site, Out& out) {
  const auto says_so = [](const auto& entry) {
    return entry.second.occupies && entry.second.heard->initialized;
  };
  const bool may_hear = !belongs() || stored_.voter.identity == config().run;
  initialized_ = own_seat() != nobody && membership_.version == 0 &&
                 (initialized_ ||
                  (may_hear && lock().phase() == Phase::joining && std::ranges::any_of(links_, says_so)));
  const FormAtOnce form{initialized_ || setup_.config.forms_at_once};
  if (form.allowed != config().forms_at_once) drive(site, out, [&](auto& lock) { lock.on(site, form, out); });
}

void Node::heed_objections(const Site& site, Out& out) {
  const bool replaced = belongs() && own_seat() == nobody && membership_.seat_at(setup_.address) != nobody;
  std::optional<Verdict> refusal =
      replaced ? Verdict::replaced : objection_among(links_, phase() == Phase::voting);
  if (!config().guards->checks_run()) refusal.reset();
  const bool changes = refusal.has_value() != refusal_.has_value();
  refusal_ = refusal;
  if (changes) drive(site, out, [&](auto& lock) { lock.on(site, ForgetVotes{}, out); });
}

void Node::greet(Out& out) {
  Greeting greeting{.membership = membership_,
                    .address = setup_.address,
                    .identity = identity(),
                    .run = config().run,
                    .phase = phase(),
                    .belongs = belongs(),
                    .behind = is_behind(),
                    .initialized = initialized_};
  if (own_seat() != nobody) greeting.occupants = admission_.occupants();
  const bool changed = greeting != greeting_;
  if (changed) greeting_ = greeting;
  for (auto& [id, link] : links_) {
    if (std::exchange(link.told, link.verdict) == link.verdict && !changed) continue;
    greeting.verdict = link.verdict;
    out.send(id, greeting);
  }
}

Peer Node::peer_for(NodeId id, const Link& link) const {
  if (refusal_ || !link.agrees || !is_welcome(link.verdict) || !is_welcome(link.heard->verdict))
    return nobody;
  return link.verdict == Verdict::member ? link.seat : first_guest + id;
}

void Node::connect(const Site& site, NodeId id, Link& link, Peer peer, Out& out) {
  if (link.peer == peer) return;
  link.handed.reset();
  if (const Peer old = std::exchange(link.peer, peer); old != nobody) {
    drive(site, out, [&](auto& lock) { lock.link_down(site, old, out); });
    if (old < max_members) seat_links_[old] = 0;
  }
  if (peer < max_members) seat_links_[peer] = id;
  if (peer != nobody) drive(site, out, [&](auto& lock) { lock.link_up(site, peer, out); });
}

}  // namespace tacet::lease
