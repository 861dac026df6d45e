#include "tacet/lock/agent/health.hpp"

#include <algorithm>
#include <set>

#include "tacet/lock/agent/cluster.hpp"
#include "tacet/lock/local/text.hpp"

namespace tacet::lock {
namespace {

using lease::Phase;
using lease::Verdict;

// Of the process that the verdict is on.
std::string explain(Verdict verdict) {
  switch (verdict) {
    case Verdict::unverified:
      return "it cannot be reached at its own address";
    case Verdict::foreign:
      return "it has the state of another cluster";
    case Verdict::other_peers:
      return "it is empty, and was given other --peers";
    case Verdict::replaced:
      return "it has been replaced by another member at its address";
    case Verdict::taken:
      return "another process has its seat";
    case Verdict::contested:
      return "another process claims its seat too";
    default:
      return {};
  }
}

}  // namespace

void Health::review() {
  if (node_.phase() == Phase::stopped) return;
  if (links_) {
    review_links();
    if (const lease::Membership& membership = node_.membership();
        membership.formed() && membership != membership_) {
      membership_ = membership;
      log_.write("members: " + join(addresses_in(membership)) + " (cluster " +
                 cluster_name(membership.cluster) + ", version " + std::to_string(membership.version) + ")");
      if (membership.seats.size() == 2) log_.write(two_members_warning);
    }
    if (std::string news = phase_news(); news != phase_news_) log_.write(phase_news_ = std::move(news));
  }
  if (can_grant() == could_grant_) return;
  could_grant_ = !could_grant_;
  log_.write(could_grant_ ? "ready: a majority is voting" : explain_no_majority());
}

void Health::review_links() {
  for (const auto& [id, link] : node_.links()) {
    if (!link.heard) continue;
    Seen& seen = seen_[id];
    const net::LinkStatus status = links_->status(id);
    if (seen.name.empty()) {
      seen.name = link.heard->address.empty() ? status.name : link.heard->address;
      log_.write_sparingly("connected to " + seen.name);
    }
    const bool was_refused = is_refusal(std::exchange(seen.verdict, link.verdict));
    if (was_refused || !is_refusal(link.verdict)) continue;
    ++refusals_;
    log_.write_sparingly("refused the process at " + status.host + " that claims to be " + seen.name + ": " +
                         explain(link.verdict));
  }
}

std::string Health::phase_news() const {
  const lease::Membership& membership = node_.membership();
  const std::string longest = seconds_text(node_.config().longest_lease) + " (--max-lease)";
  switch (node_.phase()) {
    case Phase::non_voting:
      return address_.empty() ? "non-voting: with no --listen, this agent does not vote"
                              : "non-voting: this agent has been removed from the members";
    case Phase::joining:
      if (node_.config().is_member() && membership.version > 0)
        return "joining: learning the votes of the members before";
      if (node_.config().is_member()) return "joining: the state is empty. " + how_to_form();
      if (membership.seat_at(address_) == lease::nobody)
        return "joining: this agent is no member, until `tacet member add " + address_ + "`";
      return "joining: the state is empty. This agent takes the seat of " + address_ +
             " once a majority of the others have been without that member for " + longest;
    case Phase::recovering:
      return "recovering: admitting no new holder until the votes from before the restart are known or "
             "expired";
    case Phase::refused:
      return "refused: this agent neither votes nor serves, since " + explain(node_.refusal().value()) +
             (node_.refusal() == Verdict::replaced ? ". Stop it, and remove its state"
                                                   : ". Stop whichever of the two should not run");
    default:
      return std::string(to_text(node_.phase()));
  }
}

void Health::set_disk_trouble(std::optional<Links::Id> link, std::string trouble) {
  (link ? seen_[*link].disk_trouble : disk_trouble_) = std::move(trouble);
  review();
}

void Health::link_down(Links::Id link, const std::string& reason) {
  const auto seen = seen_.extract(link);
  if (seen && !seen.mapped().name.empty()) log_.write_sparingly("lost " + seen.mapped().name + ": " + reason);
}

// One that cannot write withholds any vote that needs a write, and sooner or later all do.
bool Health::can_grant() const {
  lease::MemberSet able = node_.voting();
  if (!disk_trouble_.empty()) able &= ~lease::only(node_.config().self);
  for (const auto& [id, seen] : seen_) {
    const lease::Peer peer = node_.links().at(id).peer;
    if (!seen.disk_trouble.empty() && peer < lease::max_members) able &= ~lease::only(peer);
  }
  return std::popcount(able) >= node_.config().majority();
}

std::string Health::trouble_with(Links::Id id, const lease::Link& link) const {
  if (std::string ours = explain(link.verdict); !ours.empty()) return ours;
  if (link.heard->verdict == Verdict::unverified) return "it cannot reach this agent at " + address_;
  if (is_refusal(link.heard->verdict))
    return "it refuses this agent, saying that " + explain(link.heard->verdict);
  const auto seen = seen_.find(id);
  return seen == seen_.end() ? "" : seen->second.disk_trouble;
}

MemberStatus Health::member_status(lease::Peer seat) const {
  MemberStatus status{.address = node_.membership().seats[seat].address};
  if (status.address == address_) {
    status.self = status.reachable = true;
    status.phase = node_.phase();
    status.trouble = node_.refusal() ? explain(*node_.refusal()) : disk_trouble_;
    return status;
  }
  // The process that has the seat, or else one that answers at its address.
  const lease::Links::value_type* best = nullptr;
  for (const auto& entry : node_.links()) {
    const lease::Link& link = entry.second;
    const bool answers = link.heard && std::ranges::count(link.answers_at, status.address) > 0;
    if (answers && (best == nullptr || link.occupies)) best = &entry;
  }
  if (best == nullptr) {
    status.trouble = links_->status(status.address).trouble;
    if (status.trouble.empty()) status.trouble = "it has not connected";
    return status;
  }
  const auto& [id, link] = *best;
  status.reachable = true;
  status.phase = is_refusal(link.verdict) ? Phase::refused : link.heard->phase;
  status.counts = link.peer == seat;
  status.trouble = trouble_with(id, link);
  if (const auto round_trip = links_->status(id).round_trip) status.round_trip = round_trip->count();
  if (status.trouble.empty() && status.round_trip > node_.config().longest_round_trip)
    status.trouble =
        "slow: a round trip takes " + seconds_text(*status.round_trip / millisecond * millisecond);
  return status;
}

std::string Health::explain_no_majority(lease::MemberSet silent) const {
  if (node_.refusal()) return "this agent is refused: " + explain(*node_.refusal());
  std::vector<std::string> missing;
  for (lease::Peer seat = 0; seat < node_.membership().seats.size(); ++seat) {
    MemberStatus status = member_status(seat);
    if (status.trouble.empty() && status.phase != Phase::voting)
      status.trouble = to_text(status.phase.value());
    if (status.trouble.empty() && (silent & lease::only(seat)) != 0) status.trouble = "not answering";
    if (!status.trouble.empty()) missing.push_back(status.address + " (" + status.trouble + ")");
  }
  return missing.empty() ? "no majority answered in time"
                         : "no majority: missing " + join(missing) + advice();
}

std::string Health::advice() const {
  const lease::Membership& membership = node_.membership();
  if (!membership.formed()) return node_.config().is_member() ? ". " + how_to_form() : "";
  std::set<lease::Peer> emptied;
  if (node_.phase() == Phase::joining && !node_.config().is_member())
    emptied.insert(membership.seat_at(address_));
  for (const auto& [id, link] : node_.links()) {
    if (link.is_verified() && !link.heard->belongs &&
        !membership.has(link.heard->address, link.heard->identity))
      emptied.insert(link.seat);
  }
  emptied.erase(lease::nobody);
  const int left = static_cast<int>(membership.seats.size() - emptied.size());
  if (left >= lease::Proposer::quorum(node_.config(), true)) return {};
  return ". Too many members have lost their state to be replaced: stop all, remove every state, and start "
         "them";
}

std::string Health::how_to_form() const {
  std::string text = "A new cluster forms once every member is up and empty";
  if (node_.config().forms_at_once) return text;
  return text + ", and either `tacet init` says that it is new or " +
         seconds_text(node_.config().longest_lease) + " (--max-lease) have passed";
}

Status Health::status() const {
  const lease::Membership& membership = node_.membership();
  Status status{.cluster = membership.cluster,
                .version = membership.version,
                .phase = node_.phase(),
                .can_grant = can_grant(),
                .refusals = refusals_};
  if (!status.can_grant) status.why_not = explain_no_majority();
  for (lease::Peer seat = 0; seat < membership.seats.size(); ++seat)
    status.members.push_back(member_status(seat));
  for (const auto& [id, link] : node_.links()) status.refused += is_refusal(link.verdict) ? 1 : 0;
  return status;
}

Listing listing_of(const lease::LeasedMajority& lock) {
  Listing listing;
  const Time time = now();
  std::size_t bytes = 0;
  const auto add = [&](ClaimStatus claim) {
    ++(claim.holds ? listing.holders : listing.waiters);
    bytes += sizeof claim + claim.name.size() + claim.who.size();
    if (bytes <= largest_reply / 2) listing.claims.push_back(std::move(claim));
  };
  std::set<lease::RequestId> own_listed;
  for (const lease::LockView& view : lock.locks()) {
    for (const lease::ClaimView& claim : view.claims) {
      // A vote may have offered another token than the one that the holder entered with.
      const lease::Ticket* own = lock.ticket(claim.id);
      if (own != nullptr) own_listed.insert(claim.id);
      const bool entered = own != nullptr && own->token != 0;
      add({.name = view.name,
           .mode = claim.mode,
           .holds = own != nullptr ? entered : claim.voted,
           .who = claim.who,
           .token = entered ? own->token : claim.token,
           .lease_left = std::max<Span>(claim.expires - time, 0)});
    }
  }
  for (const lease::Ticket& ticket : lock.tickets()) {
    if (own_listed.contains(ticket.place.id) || ticket.token == 0 || ticket.valid_until <= time) continue;
    add({.name = ticket.name,
         .mode = ticket.mode,
         .holds = true,
         .who = ticket.who,
         .token = ticket.token,
         .lease_left = ticket.valid_until - time});
  }
  return listing;
}

}  // namespace tacet::lock
