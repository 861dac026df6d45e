#include "tacet/protocol/lease/agent.hpp"

#include <algorithm>

namespace tacet::lease {
namespace {

using local::Ended;
using local::Ending;

constexpr std::size_t most_requests = 1'000'000;

// Every member works for each renewal. Far beyond this they would fall behind, and everybody's leases would
// lapse.
constexpr std::int64_t most_renewals_a_second = 60'000;
constexpr std::int64_t seconds_an_hour = 3600;

std::int64_t renewals_an_hour(Span lease) {
  return renewals_per_lease * seconds_an_hour * second / std::max(lease, shortest_lease);
}

}  // namespace

void Agent::on(const Site& site, Call&& call, Out& out) {
  relay(site, out, [&] { std::visit([&](auto& kind) { serve(site, call, kind, out); }, call.call); });
}

void Agent::on(const Site& site, Hangup hangup, Out& out) {
  // Releasing one may grant another of the same client's, so notices are passed on only once all are gone.
  relay(site, out, [&] {
    auto next = requests_.lower_bound({hangup.session, 0});
    while (next != requests_.end() && next->first.first == hangup.session) {
      const RequestId request = requests_.extract(next++).mapped();
      forget_owner(request);
      lock_.on(site, Leave{request}, out);
    }
  });
}

void Agent::on(const Site& site, const Rename& rename, Out& out) {
  relay(site, out, [&] {
    for (auto at = requests_.lower_bound({rename.session, 0});
         at != requests_.end() && at->first.first == rename.session; ++at)
      lock_.on(site, Relabel{at->second, rename.who}, out);
  });
}

void Agent::on(const Site& site, Stop stop, Out& out) {
  for (const auto& [claimant, request] : requests_) tell_place(claimant, request, out);
  relay(site, out, [&] { lock_.on(site, stop, out); });
}

void Agent::serve(const Site& site, const Call& call, local::Acquire& acquire, Out& out) {
  const Claimant claimant{call.session, acquire.id};
  const Span lease =
      acquire.lease != 0 ? acquire.lease : std::min(local::default_lease, lock_.config().longest_lease);
  try {
    check_room(claimant);
    if (acquire.name.size() > local::longest_name) throw UsageError("the lock's name is too long");
    check_lease(lease);
    lock_.on(site,
             Ask{.name = std::move(acquire.name),
                 .mode = acquire.mode,
                 .lease = lease,
                 .wait = acquire.wait,
                 .hold_at_least = acquire.hold_at_least,
                 .who = std::string(call.who),
                 .stamp = acquire.stamp},
             out);
    remember(lock_.last_request(), {claimant, lease});
  } catch (const UsageError& error) {
    out.replies.push_back({call.session, Ended{acquire.id, Ending::refused, error.what()}});
  }
}

void Agent::serve(const Site& site, const Call& call, local::Resume& resume, Out& out) {
  const Owner owner{{call.session, resume.id}, resume.ticket.lease};
  const RequestId request = resume.ticket.place.id;
  try {
    check_room(owner.claimant);
    if (owners_.contains(request)) throw UsageError("another client has this lock's ticket");
    lock_.on(site, Adopt{std::move(resume.ticket)}, out);
    remember(request, owner);
  } catch (const UsageError& error) {
    out.replies.push_back({call.session, Ended{resume.id, Ending::lost, error.what()}});
  }
}

void Agent::serve(const Site& site, const Call& call, local::Release& release, Out& out) {
  if (const auto entry = requests_.extract({call.session, release.id})) {
    forget_owner(entry.mapped());
    lock_.on(site, Leave{entry.mapped(), release.unused}, out);
  }
  if (release.confirm) out.replies.push_back({call.session, local::Released{release.id}});
}

void Agent::serve(const Site& /*site*/, const Call& call, local::Explain& explain, Out& out) const {
  const auto found = requests_.find({call.session, explain.id});
  if (found != requests_.end()) tell_place(found->first, found->second, out);
}

void Agent::tell_place(const Claimant& claimant, RequestId request, Out& out) const {
  const Ticket* const ticket = lock_.ticket(request);
  if (ticket == nullptr || ticket->token != 0) return;
  const WaitView view = lock_.waiting(request);
  local::Waiting waiting{
      .id = claimant.second, .stamp = ticket->place.stamp, .has_majority = view.has_majority};
  if (view.has_majority)
    waiting.reason = view.holder.empty() ? "somebody else has it" : "held by " + view.holder;
  out.replies.push_back({claimant.first, std::move(waiting), view.missing});
}

void Agent::pass_on(const Site& site, const Notice& notice, Out& out) {
  const auto found = owners_.find(notice.id);
  if (found == owners_.end()) return;
  const auto [session, claim] = found->second.claimant;
  switch (notice.outcome) {
    case Outcome::granted:
      out.replies.push_back({session, local::Granted{claim, *lock_.ticket(notice.id), time_at(site)}});
      return;
    case Outcome::extended:
      out.replies.push_back(
          {session, local::Extended{claim, notice.valid_until, lock_.ticket(notice.id)->receipts}});
      return;
    case Outcome::lost:
      // The request stays until the client has stopped its work, and says so.
      out.replies.push_back(
          {session, Ended{claim, Ending::lost, "its lease ran out", notice.valid_until <= time_at(site)}});
      return;
    case Outcome::busy:
      out.replies.push_back({session, Ended{claim, Ending::busy, "somebody else has it"}});
      break;
    case Outcome::no_majority:
      out.replies.push_back({session, Ended{claim, Ending::no_majority, {}}});
      break;
  }
  requests_.erase({session, claim});
  forget_owner(notice.id);
}

void Agent::check_room(const Claimant& claimant) const {
  if (requests_.contains(claimant)) throw PeerError("it used a request's number twice");
  if (owners_.size() >= most_requests) {
    throw UsageError("the agent has reached its limit of " + std::to_string(most_requests) +
                     " open requests");
  }
}

void Agent::check_lease(Span lease) const {
  const Config& config = lock_.config();
  if (lease < config.shortest_lease || lease > config.longest_lease) {
    throw UsageError("the lease must be from " + seconds_text(config.shortest_lease) +
                     " to the agents' --max-lease of " + seconds_text(config.longest_lease));
  }
  if (renewals_an_hour_ + renewals_an_hour(lease) <= most_renewals_a_second * seconds_an_hour) return;
  throw UsageError("the agent has reached its limit of " + std::to_string(most_renewals_a_second) +
                   " renewals a second; longer leases allow more open requests");
}

void Agent::remember(RequestId request, const Owner& owner) {
  requests_.emplace_hint(requests_.end(), owner.claimant, request);
  owners_.emplace_hint(owners_.end(), request, owner);
  renewals_an_hour_ += renewals_an_hour(owner.lease);
}

void Agent::forget_owner(RequestId request) {
  renewals_an_hour_ -= renewals_an_hour(owners_.extract(request).mapped().lease);
}

}  // namespace tacet::lease
