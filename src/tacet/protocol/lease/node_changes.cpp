// A change of membership: who asks for one, how it is chosen, and how the votes pass from one to the next.

#include <algorithm>
#include <bit>

#include "tacet/base/error.hpp"
#include "tacet/protocol/lease/node.hpp"

namespace tacet::lease {
namespace {

using Result = local::Answer::Result;
using Verb = local::Order::Verb;

constexpr std::string_view no_agent = "no agent answers at ";

local::Answer refuse(std::string why) { return {Result::refused, std::move(why)}; }
local::Answer postpone(std::string why) { return {Result::timed_out, std::move(why)}; }

}  // namespace

void Node::on(const Site& site, const Order& order, Out& out) {
  constexpr std::size_t most_changes = 100;
  const auto answer = [&](local::Answer given) { out.answers.push_back({order.session, std::move(given)}); };
  const std::string& address = order.order.address;
  if (order.order.verb != Verb::init) {
    if (order.order.verb == Verb::remove && membership_.formed() && membership_.seat_at(address) == nobody) {
      answer(refuse(address + " is not a member"));
    } else if (changes_.size() == most_changes) {
      answer(refuse("too many changes are waiting"));
    } else {
      changes_.push_back({order.session, order.order, after(time_at(site), setup_.patience)});
    }
  } else if (!config().has_disk) {
    answer(refuse("this agent does not vote; give the order to a member"));
  } else if (membership_.formed() && !belongs()) {
    answer(refuse("the cluster is not new: other members have its state"));
  } else {
    initialized_ = initialized_ || lock().phase() == Phase::joining;
    answer({Result::done, initialized_ ? "" : "the cluster is formed already"});
  }
  step(site, out, [&] { unreviewed_ = true; });
}

void Node::pursue_changes(const Site& site, Out& out) {
  const auto bequeaths = [](const auto& entry) {
    return entry.second.peer < max_members && entry.second.heard->verdict == Verdict::heir;
  };
  if (own_seat() == nobody && std::ranges::count_if(links_, bequeaths) >= Proposer::quorum(config(), true)) {
    propose_if_due(site, {.value = membership_.with({setup_.address, identity()}), .claims_seat = true}, out);
  }
  while (!changes_.empty()) {
    const Change& change = changes_.front();
    auto planned = plan(change.order);
    auto* answer = std::get_if<local::Answer>(&planned);
    if (time_at(site) < change.deadline && (answer == nullptr || answer->result == Result::timed_out)) {
      if (answer == nullptr) propose_if_due(site, {std::get<Membership>(std::move(planned))}, out);
      due_ = std::min(due_, change.deadline);
      return;
    }
    const bool lacks_agent = answer != nullptr && answer->remark.starts_with(no_agent);
    out.answers.push_back({change.session, answer != nullptr ? std::move(*answer) : postpone(why_undecided()),
                           lacks_agent ? change.order.address : std::string()});
    changes_.pop_front();
  }
  settle_half_made(site, out);
}

// Left so, it would take effect with the next change, when its members may be gone. If one that it adds is
// gone already, the others are asked to keep the present members, which they may if a majority has not
// accepted it.
void Node::settle_half_made(const Site& site, Out& out) {
  const std::optional<Membership>& accepted = stored_.acceptor.value;
  // Ballots that cannot win would only keep outbidding an heir.
  if (!accepted || std::popcount(voting()) < config().majority()) return;
  settle_change_at_ = std::min(settle_change_at_, time_at(site) + config().patience);
  if (time_at(site) < settle_change_at_) {
    due_ = std::min(due_, settle_change_at_);
    return;
  }
  const auto is_there = [&](const Seat& seat) {
    return membership_.has(seat.address, seat.identity) || in_reach(seat);
  };
  if (could_vote(*accepted) && std::ranges::all_of(accepted->seats, is_there)) {
    propose_if_due(site, {*accepted}, out);
  } else if (std::popcount(voting() & ~only(config().self)) >= config().majority()) {
    propose_if_due(site, {.value = membership_.with(membership_.seats.front()), .abstains = true}, out);
  }
}

std::string Node::why_undecided() const {
  const Membership* carried = proposer_.proposed();
  if (carried == nullptr || could_vote(*carried))
    return "no majority has agreed, and the change may still take effect";
  std::string why = "an earlier change was left half made, and waits for these members, with their state:";
  for (const Seat& seat : carried->seats) why += in_reach(seat) ? "" : " " + seat.address;
  return why;
}

std::variant<Membership, local::Answer> Node::plan(const local::Order& order) const {
  if (!membership_.formed()) return postpone("the cluster has not been formed");
  const std::string& address = order.address;
  const Peer seat = membership_.seat_at(address);
  const MemberSet votes = voting();
  const bool has_majority = std::popcount(votes) >= membership_.majority();
  if ((seat != nobody) == (order.verb == Verb::add)) {
    if (has_majority && (seat == nobody || (votes & only(seat)) != 0)) return local::Answer{Result::done, {}};
    return postpone("the change is agreed, but " +
                    (has_majority ? address + " does not vote" : "no majority votes") + " yet");
  }
  if (seat != nobody && membership_.seats.size() == 1) return refuse("the last member cannot be removed");
  if (seat == nobody && membership_.seats.size() == max_members)
    return refuse("a cluster has at most 9 voting members");
  if (!has_majority) return postpone("no majority of the members is voting");
  if (seat != nobody) {
    Membership next = membership_.with({address, 0});
    if (std::popcount(votes & ~only(seat)) >= next.majority()) return next;
    return postpone("without " + address +
                    " no majority would be voting; first remove the members that are down");
  }
  if (address == setup_.address) return membership_.with({address, identity()});
  for (const auto& [id, link] : links_) {
    if (std::ranges::count(link.answers_at, address) == 0 || !link.heard) continue;
    if (link.verdict == Verdict::foreign) return refuse(address + " has the state of another cluster");
    if (link.heard->address != address)
      return refuse("the agent at " + address + " calls itself " + link.heard->address);
    if (link.peer != nobody) return membership_.with({address, link.heard->identity});
    return postpone("the agent at " + address + " has not reached the members; check its --peers");
  }
  return postpone(std::string(no_agent) + address);
}

bool Node::in_reach(const Seat& seat) const {
  const auto is_it = [&](const auto& entry) {
    return entry.second.heard && entry.second.heard->identity == seat.identity;
  };
  return seat.identity == identity() || std::ranges::any_of(links_, is_it);
}

// Whether enough of its members are in reach to make a majority or, of two, for this agent to replace one.
bool Node::could_vote(const Membership& next) const {
  const bool replaces = next.seats.size() == 2 && next.seat_at(setup_.address) != nobody && !belongs();
  return std::ranges::count_if(next.seats, [&](const Seat& seat) { return in_reach(seat); }) >=
         (replaces ? 1 : next.majority());
}

void Node::propose_if_due(const Site& site, Proposer::Wish wish, Out& out) {
  if (proposer_.chosen() != nullptr) return;
  if (time_at(site) >= proposer_.retry_at())
    send_proposal(proposer_.begin(config(), time_at(site), std::move(wish)), out);
  due_ = std::min(due_, proposer_.retry_at());
}

void Node::send_proposal(const Proposal& proposal, Out& out) {
  for (const auto& [id, link] : links_) {
    if (link.peer < max_members) out.send(id, proposal);
  }
  consider(no_node, proposal);
}

void Node::on(const Site& site, NodeId from, const Proposal& proposal, Out& out) {
  const auto& value = proposal.value;
  if (proposal.ballot.round >= number_limit ||
      (value && (!value->is_sound() || !value->formed() || value->version != proposal.version + 1)))
    throw BadMessage("a proposal is out of range");
  if (peer_on(from) == nobody) return;
  if (!proposal.claims_seat || links_.at(from).verdict == Verdict::heir) consider(from, proposal);
  step(site, out, [&] { unreviewed_ = true; });
}

// Only a member that could hand its votes on agrees to a change.
void Node::consider(NodeId from, const Proposal& proposal) {
  if (proposal.version != membership_.version || phase() != Phase::voting) return;
  if (!proposal.value && !lock().member().handover(config(), 0)) return;
  if (accept(stored_.acceptor, proposal)) agreed_.changed = true;
  if (std::ranges::count(owed_promises_, from) == 0) owed_promises_.push_back(from);
}

void Node::send_promises(Out& out) {
  if (!is_written()) return;
  const AcceptorState written = stored_.acceptor;
  for (const NodeId link : std::exchange(owed_promises_, {})) {
    link == no_node ? hear_promise(config().self, written, out)
                    : out.send(link, Promise{membership_.version, written});
  }
}

void Node::on(const Site& site, NodeId from, const Promise& promise, Out& out) {
  const auto& value = promise.state.value;
  if (promise.state.promised.round >= number_limit ||
      (value && (!value->is_sound() || value->version != promise.version + 1)))
    throw BadMessage("a promise is out of range");
  if (peer_on(from) >= max_members || promise.version != membership_.version) return;
  hear_promise(peer_on(from), promise.state, out);
  step(site, out, [&] { unreviewed_ = true; });
}

void Node::hear_promise(Peer from, const AcceptorState& state, Out& out) {
  const std::optional<Proposal> next = proposer_.on(config(), from, state);
  // The value may be another's, and old. It is better left undecided than made to stop the cluster.
  if (next && could_vote(*next->value)) send_proposal(*next, out);
}

bool Node::is_behind() const { return own_seat() != nobody && !lock().member().caught_up(config()); }

bool Node::is_predecessor(std::uint64_t identity) const {
  return std::ranges::count(membership_.predecessors, identity) > 0;
}

// A crash must not take it back to the membership whose votes it has called final.
void Node::hand_over(const Site& site, Out& out) {
  const Member& member = lock().member();
  const bool merged = member.caught_up(config());
  if (!is_written() || !member.can_hand_over(config()) || (!merged && !is_predecessor(identity()))) return;
  for (auto& [id, link] : links_) {
    if (link.peer == nobody || !link.heard->behind || link.handed == merged) continue;
    link.handed = merged;
    if (std::optional<Handover> list = member.handover(config(), time_at(site)))
      out.send(id, std::move(*list));
  }
}

void Node::on(const Site& site, NodeId from, const Handover& handover, Out& out) {
  if (handover.highest >= number_limit || !are_sound(handover.votes))
    throw BadMessage("a handover is out of range");
  if (peer_on(from) == nobody || handover.version != membership_.version || !is_behind()) return;
  const std::uint64_t sender = links_.at(from).heard->identity;
  if (handover.merged ? peer_on(from) < max_members : is_predecessor(sender)) handovers_[sender] = handover;
  step(site, out, [&] { unreviewed_ = true; });
}

void Node::catch_up(const Site& site, Out& out) {
  if (!is_behind() || refusal_) return;
  const Member& member = lock().member();
  TakeOver take;
  const auto merged = std::ranges::find_if(handovers_, [](const auto& entry) { return entry.second.merged; });
  if (merged != handovers_.end()) {
    take.lists.push_back(std::move(merged->second));
  } else if (config().guards->hands_over()) {
    take.witnesses = (membership_.predecessors.size() + 1) / 2;
    const bool has_own = is_predecessor(identity()) && member.can_hand_over(config());
    if (handovers_.size() + (has_own ? 1 : 0) < take.witnesses) return;
    // The more lists, the fewer holders are left in doubt, so the rest get a moment to arrive.
    enough_handovers_at_ = std::min(enough_handovers_at_, time_at(site) + config().resend);
    const auto awaited = [&](const auto& entry) {
      const std::optional<Greeting>& heard = entry.second.heard;
      return heard && is_predecessor(heard->identity) && !handovers_.contains(heard->identity);
    };
    if (time_at(site) < enough_handovers_at_ && std::ranges::any_of(links_, awaited)) {
      due_ = std::min(due_, enough_handovers_at_);
      return;
    }
    std::optional<Handover> own = has_own ? member.handover(config(), time_at(site)) : std::nullopt;
    if (handovers_.size() + (own ? 1 : 0) < take.witnesses) return;
    if (own) take.lists.push_back(std::move(*own));
    for (auto& [sender, list] : handovers_) take.lists.push_back(std::move(list));
  }
  handovers_.clear();
  enough_handovers_at_ = never;
  drive(site, out, [&](auto& lock) { lock.on(site, take, out); });
}

}  // namespace tacet::lease
