#include "tacet/protocol/lease/voter.hpp"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <utility>

#include "tacet/protocol/lease/guards.hpp"

namespace tacet::lease {

void Voter::on(const Context& context, Peer from, const Request& request) {
  clock_ = std::max(clock_, request.place.stamp);
  if (request.intent == Intent::probe) {
    on_probe(context, from, request);
    return;
  }
  Entry& entry = *open(request.name);
  Lock& lock = entry.second;
  auto at = lock.granted.find(request.place);
  bool has_vote = at != lock.granted.end();
  if (!has_vote) at = lock.waiting.try_emplace(request.place).first;
  if (request.epoch < at->second.epoch) return;
  if (has_vote && request.epoch > at->second.epoch && request.epoch != held_epoch) {
    at = lock.waiting.insert(take_vote_back(lock, at)).position;
    has_vote = false;
  }

  Claim& claim = at->second;
  if (!has_vote) claim.mode = request.mode;
  claim.from = from;
  claim.epoch = request.epoch;
  claim.token = has_vote ? std::max(claim.token, request.token) : request.token;
  claim.lease = request.lease;
  claim.window = std::max(claim.window, request.window);
  claim.sent = std::max(claim.sent, request.sent);
  claim.heard = context.now;
  claim.attempt = request.intent == Intent::attempt;
  claim.inquired = false;
  claim.who = request.who;
  keep_until(claim, context.now + std::max(request.lease, request.keep));
  longest_lease_ = std::max(longest_lease_, request.lease);
  longest_window_ = std::max(longest_window_, request.window);
  highest_ = std::max(highest_, request.token);

  if (claim.holding() && !has_vote) at = grant(lock, at);
  if (at->second.holding()) {
    hear_holder(context, request, at->second, has_vote);
    tell_attempts(context, lock, at->second);
  }
  if (has_vote || at->second.holding()) confirm(context, entry, *at);
  settle(context, entry);
  if (request.intent == Intent::wait_quietly) return;
  if (const auto waiter = lock.waiting.find(request.place); waiter != lock.waiting.end()) {
    answer_waiter(context, entry, waiter->first, waiter->second);
  }
}

void Voter::on(const Context& context, const Release& release) {
  highest_ = std::max(highest_, release.token);
  const auto found = locks_.find(release.name);
  if (found == locks_.end()) {
    idle_floor_ = std::max(idle_floor_, release.token);
    return;
  }
  // Counting the token that was used, not the one that was offered, keeps the floors of all voters
  // equal, so that they offer the next in line the same token and it needs no second round.
  Lock& lock = found->second;
  lock.floor = std::max(lock.floor, release.token);
  if (const auto claim = lock.granted.find(release.place); claim != lock.granted.end()) {
    take_vote_back(lock, claim);
  } else {
    lock.waiting.erase(release.place);
  }
  settle_or_forget(context, found);
}

void Voter::link_up(const Context& context, Peer peer) {
  if (peer >= context.config.members) guests_.insert(peer);
  // Any of these may have been released while the link was down.
  for (const auto& [name, lock] : locks_) {
    for (const auto& [place, claim] : lock.granted) {
      if (claim.from == peer || claim.from == nobody) {
        context.send(peer, Inquire{name, place, claim.epoch, false});
      }
    }
  }
}

void Voter::link_down(const Context& context, Peer peer) {
  guests_.erase(peer);
  for (auto at = locks_.begin(); at != locks_.end(); at = settle_or_forget(context, at)) {
    // A live waiter asks again with the same stamp. A dead one must not be given the vote.
    std::erase_if(at->second.waiting, [&](const auto& waiter) { return waiter.second.from == peer; });
    for (auto& [place, claim] : at->second.granted) {
      if (claim.from == peer) claim.from = nobody;
    }
  }
}

void Voter::tick(const Context& context) {
  if (context.now < next_tick_) return;
  Time earliest = never;
  Span claims = 0;
  const auto expired = [&](const Claims::value_type& claim) {
    ++claims;
    if (claim.second.expires <= context.now) return true;
    earliest = std::min(earliest, claim.second.expires);
    return false;
  };
  for (auto at = locks_.begin(); at != locks_.end(); at = settle_or_forget(context, at)) {
    Lock& lock = at->second;
    std::erase_if(lock.waiting, expired);
    for (auto next = lock.granted.begin(); next != lock.granted.end();) {
      const auto claim = next++;
      if (!expired(*claim)) continue;
      lock.floor = std::max(lock.floor, claim->second.token);
      take_vote_back(lock, claim);
    }
  }
  // A vote that expires late does no harm, so a large table is swept less often, and never takes much time.
  constexpr Span claims_per_step = 2500;
  next_tick_ =
      std::max(earliest, context.now + (context.config.timer_step * (1 + (claims / claims_per_step))));
}

void Voter::set_permit(const Context& context, const Permit& permit) {
  if (permit == permit_) return;
  permit_ = permit;
  for (Entry& entry : locks_) settle(context, entry);
}

void Voter::raise_floor(Token floor) {
  idle_floor_ = std::max(idle_floor_, floor);
  highest_ = std::max(highest_, floor);
  for (auto& [name, lock] : locks_) lock.floor = std::max(lock.floor, floor);
}

void Voter::inherit(const Context& context, const StandingVote& vote) {
  Entry& entry = *open(vote.name);
  Lock& lock = entry.second;
  auto at = lock.granted.find(vote.place);
  if (at == lock.granted.end()) {
    at = lock.waiting.try_emplace(vote.place).first;
    if (vote.epoch < at->second.epoch) return;  // It has yielded since.
    at->second.mode = vote.mode;
    at = grant(lock, at);
  }
  Claim& claim = at->second;
  // What a holder entered with may be less than what it was offered.
  const bool exact = context.config.guards->doubts_holders();
  if (!exact || !claim.holding()) claim.token = std::max(claim.token, vote.token);
  if (exact && vote.epoch == held_epoch) claim.token = vote.token;
  claim.epoch = std::max(claim.epoch, vote.epoch);
  claim.lease = vote.lease;
  claim.window = std::max(claim.window, vote.window);
  if (!claim.holding()) claim.may_enter_until = context.now + context.config.vote_lifetime(claim.window);
  if (vote.kept) set_kept(claim, true);
  keep_until(claim, context.now + vote.remaining);
  longest_lease_ = std::max(longest_lease_, vote.lease);
  highest_ = std::max(highest_, claim.token);
  longest_window_ = std::max(longest_window_, vote.window);
  clock_ = std::max(clock_, vote.place.stamp);
  // Its release may have passed the list on the way here.
  inquire(context, entry, *at, false);
}

std::vector<LockView> Voter::locks() const {
  std::vector<LockView> views;
  for (const auto& [name, lock] : locks_) {
    LockView& view = views.emplace_back(LockView{name, {}});
    for (const auto& [place, claim] : lock.granted) {
      // One that was inherited, and has not shown itself, may have entered with a lower token.
      const Token token = claim.heard != 0 || claim.holding() ? claim.token : 0;
      view.claims.push_back({place.id, claim.mode, claim.who, true, token, claim.expires});
    }
    for (const auto& [place, claim] : lock.waiting) {
      view.claims.push_back({place.id, claim.mode, claim.who, false, 0, claim.expires});
    }
  }
  return views;
}

Voter::Claims::iterator Voter::grant(Lock& lock, Claims::iterator waiter) const {
  Claim& claim = waiter->second;
  claim.receipts_since = permit_.receipts_since;
  claim.above = lock.floor;
  if (!claim.holding()) claim.token = std::max(claim.token, lock.floor + 1);
  if (claim.mode == Mode::exclusive) ++lock.exclusives;
  return lock.granted.insert(lock.waiting.extract(waiter)).position;
}

Voter::Claims::node_type Voter::take_vote_back(Lock& lock, Claims::iterator claim) {
  if (claim->second.mode == Mode::exclusive) --lock.exclusives;
  set_kept(claim->second, false);
  claim->second.above = 0;
  claim->second.may_enter_until = claim->second.receipts_since = 0;
  claim->second.owed = false;
  return lock.granted.extract(claim);
}

void Voter::inquire(const Context& context, const Entry& entry, Claims::value_type& claim, bool yield) const {
  auto& [place, asked] = claim;
  if (yield && (asked.holding() || std::exchange(asked.inquired, true))) return;
  const Inquire message{entry.first, place, asked.epoch, yield};
  if (asked.from != nobody) return context.send(asked.from, message);
  // Only its owner answers.
  context.send_to_each(context.config.everyone(), message);
  for (const Peer guest : guests_) context.send(guest, message);
}

// Conflicting claims have the vote together when one says that it holds the lock, or when they are
// inherited. A waiter then gives way. A holder is renewed once no rival can still enter on a vote
// from here. Two holders are both renewed: one of them has lapsed, and will ignore the vote.
bool Voter::clear_of_rivals(const Context& context, Entry& entry, Claims::value_type& claim) const {
  Lock& lock = entry.second;
  if (lock.exclusives == 0) return true;
  bool clear = true;
  for (auto& rival : lock.granted) {
    if (&rival == &claim || !conflict(rival.second.mode, claim.second.mode)) continue;
    if (!claim.second.holding()) {
      inquire(context, entry, claim, true);
      return false;
    }
    inquire(context, entry, rival, true);
    if (!rival.second.holding() && context.now < rival.second.may_enter_until) clear = false;
  }
  return clear;
}

void Voter::hear_holder(const Context& context, const Request& request, Claim& claim, bool had_vote) {
  const Guards& guards = *context.config.guards;
  if (guards.records_holds()) set_kept(claim, request.keep > 0);
  if (!guards.doubts_holders()) return;
  claim.token = request.token;
  if (!had_vote) claim.above = std::max(claim.above, claim.token);
  const auto receipt = std::ranges::find(request.receipts, permit_.name, &Receipt::voter);
  const bool shown = receipt != request.receipts.end();
  claim.lapsed = shown && context.now >= receipt->until;
  if (shown && !claim.lapsed && receipt->until >= claim.receipts_since + claim.lease) claim.above = 0;
}

// A rival that has followed the holder has a higher token, for which a majority has vouched.
Standing Voter::standing_of(const Lock& lock, Claim& holder) {
  bool contested = false;
  for (auto at = lock.granted.begin(); lock.exclusives > 0 && at != lock.granted.end(); ++at) {
    const Claim& rival = at->second;
    if (!conflict(rival.mode, holder.mode) || rival.token <= holder.token) continue;
    if (rival.holding()) return Standing::followed;
    contested = true;
  }
  if (!contested) holder.above = std::min(holder.above, lock.floor);
  if (holder.above < holder.token) return Standing::sure;
  if (holder.lapsed) return Standing::lapsed;
  return lock.floor < holder.token ? Standing::contested : Standing::doubtful;
}

Voter::Locks::iterator Voter::open(const std::string& name) {
  const auto [at, is_new] = locks_.try_emplace(name);
  if (is_new) at->second.floor = idle_floor_;
  return at;
}

void Voter::on_probe(const Context& context, Peer from, const Request& request) {
  if (const auto found = locks_.find(request.name); found != locks_.end()) {
    Lock& lock = found->second;
    const auto disowned = [&](Claims& claims) {
      const auto at = claims.find(request.place);
      return at != claims.end() && at->second.epoch < request.epoch ? at : claims.end();
    };
    if (const auto at = disowned(lock.granted); at != lock.granted.end()) take_vote_back(lock, at);
    if (const auto at = disowned(lock.waiting); at != lock.waiting.end()) lock.waiting.erase(at);
    settle_or_forget(context, found);
  }
  if (permit_.admit)
    context.send(from, Queued{request.place.id, request.epoch, request.sent, clock_, false, {}});
}

void Voter::answer_waiter(const Context& context, Entry& entry, const Place& place,
                          const Claim& claim) const {
  Lock& lock = entry.second;
  if (!permit_.admit || lock.granted.empty()) return;
  auto& ahead = *lock.granted.begin();
  // One that waits for this member's disk does not have the lock.
  if (ahead.second.owed && !ahead.second.holding() && !is_permitted(ahead.second) &&
      context.config.guards->allows_for_slowness())
    return;
  context.send(claim.from, Queued{place.id, claim.epoch, claim.sent, clock_, false, ahead.second.who});
  // The one ahead may be gone, with its release lost or still on its way, so make it show itself.
  if (claim.attempt || place == lock.waiting.begin()->first) inquire(context, entry, ahead, false);
}

void Voter::tell_attempts(const Context& context, Lock& lock, const Claim& holder) const {
  if (!permit_.admit) return;
  for (auto& [place, claim] : lock.waiting) {
    if (std::exchange(claim.attempt, false)) {
      context.send(claim.from, Queued{place.id, claim.epoch, claim.sent, clock_, true, holder.who});
    }
  }
}

// A renewal vouches for no token, so it does not wait for the ceiling.
bool Voter::is_permitted(const Claim& claim) const {
  return claim.lease <= permit_.lease && claim.window <= permit_.window &&
         (claim.holding() || claim.token <= permit_.ceiling);
}

void Voter::confirm(const Context& context, Entry& entry, Claims::value_type& claim) {
  auto& [place, voted] = claim;
  const Config& config = context.config;
  highest_ = std::max(highest_, voted.token);
  const bool allowed = voted.lease <= permit_.lease && (voted.holding() ? permit_.renew : permit_.admit);
  voted.owed = !allowed || !clear_of_rivals(context, entry, claim) || !is_permitted(voted);
  entry.second.owes = entry.second.owes || voted.owed;
  if (voted.owed) return;
  if (!voted.holding()) voted.may_enter_until = context.now + config.vote_lifetime(voted.window);
  Vote vote{.id = place.id,
            .epoch = voted.epoch,
            .sent = voted.sent,
            .above = voted.above,
            .upto = voted.token,
            .kept = voted.keeping == Keeping::written,
            .version = config.version};
  if (config.guards->allows_for_slowness()) vote.delay = context.now - voted.heard;
  if (config.guards->doubts_holders()) {
    if (voted.holding()) vote.standing = standing_of(entry.second, voted);
    vote.voter = permit_.name;
    vote.until = voted.heard + voted.lease;
  }
  context.send(voted.from, vote);
}

void Voter::settle(const Context& context, Entry& entry) {
  Lock& lock = entry.second;
  if (std::exchange(lock.owes, false)) {
    for (auto& claim : lock.granted) {
      if (claim.second.owed) confirm(context, entry, claim);
    }
  }
  while (permit_.admit && !lock.waiting.empty()) {
    const auto head = lock.waiting.begin();
    const bool fits = head->second.mode == Mode::shared ? lock.exclusives == 0 : lock.granted.empty();
    if (fits) {
      confirm(context, entry, *grant(lock, head));
      continue;
    }
    // Maekawa's rule against deadlock: a vote is called back for a request with an earlier stamp.
    for (auto later = lock.granted.upper_bound(head->first); later != lock.granted.end(); ++later) {
      if (conflict(later->second.mode, head->second.mode)) inquire(context, entry, *later, true);
    }
    return;
  }
}

Voter::Locks::iterator Voter::settle_or_forget(const Context& context, Locks::iterator lock) {
  settle(context, *lock);
  if (!lock->second.granted.empty() || !lock->second.waiting.empty()) return std::next(lock);
  idle_floor_ = std::max(idle_floor_, lock->second.floor);
  if (locks_.size() == 1) next_tick_ = never;
  return locks_.erase(lock);
}

void Voter::keep_until(Claim& claim, Time expires) {
  claim.expires = std::max(claim.expires, expires);
  next_tick_ = std::min(next_tick_, claim.expires);
}

}  // namespace tacet::lease
