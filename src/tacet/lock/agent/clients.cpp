#include "tacet/lock/agent/clients.hpp"

#include <sys/socket.h>

#include "tacet/lock/local/text.hpp"

namespace tacet::lock {
namespace {

constexpr std::size_t most_requests = 1'000'000;

// Every member works for each renewal. Far beyond this they would fall behind, and everybody's leases would
// lapse.
constexpr std::int64_t most_renewals_a_second = 50'000;
constexpr std::int64_t seconds_an_hour = 3600;

std::int64_t renewals_an_hour(Span lease) {
  return lease::renewals_per_lease * seconds_an_hour * second / std::max(lease, shortest_lease);
}

// A client that lets this much go unread is no longer listened to.
constexpr std::size_t largest_backlog = 2 * largest_reply;

std::string process_of(const net::Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return " pid " + std::to_string(peer.pid);
}

}  // namespace

struct Clients::Client {
  Client(Clients& clients, Id number, net::Descriptor socket)
      : id(number),
        process(clients.host_ + process_of(socket)),
        who(process),
        stream(clients.loop_, std::move(socket),
               {.received = [&clients, number](net::View bytes) { clients.receive(number, bytes); },
                .closed = [&clients, number](const std::string& /*reason*/) { clients.detach(number); }}),
        flush(clients.loop_, [this] { stream.write(unsent); }) {}

  std::size_t backlog() const { return unsent.size() + stream.queued(); }

  Id id;
  std::string process;
  std::string who;
  std::unordered_map<ClaimId, lease::RequestId> requests;
  bool ignored = false;
  net::FrameReader reader{largest_request};
  net::Buffer unsent;
  net::Stream stream;
  net::Deferred flush;
};

Clients::Clients(net::Loop& loop, Driver& driver, Log& log) : loop_(loop), driver_(driver), log_(log) {}
Clients::~Clients() = default;

Clients::Id Clients::attach(net::Descriptor socket) {
  const Id id = ++last_id_;
  clients_.emplace(id, std::make_unique<Client>(*this, id, std::move(socket)));
  return id;
}

void Clients::receive(Id id, net::View bytes) {
  const auto found = clients_.find(id);
  if (found == clients_.end() || found->second->ignored) return;
  Client& client = *found->second;
  try {
    while (const std::optional<net::Frame> frame = client.reader.next(bytes)) {
      if (client.backlog() > largest_backlog) throw PeerError("it does not read its replies");
      auto message = read_message<ToAgent>(*frame);
      std::visit([&](auto& request) { on(client, request); }, message);
    }
  } catch (const PeerError& error) {
    log_.write_sparingly("ignoring the client " + client.who + ": " + error.what());
    reply(client, Ended{.reason = error.what()});
    // It may be inside a lock, so the connection stays until the client closes it.
    client.ignored = true;
  }
}

void Clients::on(Client& client, Introduce& introduce) {
  client.who = client.process + " (" + introduce.label.substr(0, longest_label) + ")";
}

void Clients::on(Client& client, Acquire& acquire) {
  const Span longest = driver_.machine().config().longest_lease;
  const Span lease = acquire.lease != 0 ? acquire.lease : std::min(default_lease, longest);
  try {
    check_room(client, acquire.id);
    if (acquire.name.size() > longest_name) throw UsageError("the lock's name is too long");
    if (lease < shortest_lease || lease > longest) {
      throw UsageError("the lease must be from " + seconds_text(shortest_lease) +
                       " to the agents' --max-lease of " + seconds_text(longest));
    }
    check_pace(lease);
    driver_.apply([&](lease::LeasedMajority& machine, Time time, lease::Effects& out) {
      lease::Ask ask{.name = std::move(acquire.name),
                     .mode = acquire.mode,
                     .lease = lease,
                     .wait = acquire.wait,
                     .hold_at_least = acquire.hold_at_least,
                     .who = client.who,
                     .stamp = acquire.stamp};
      remember(machine.acquire(time, std::move(ask), out), {&client, acquire.id, lease});
    });
  } catch (const UsageError& error) {
    reply(client, Ended{.id = acquire.id, .ending = Ending::refused, .reason = error.what()});
  }
}

void Clients::on(Client& client, Resume& resume) {
  const lease::RequestId request = resume.ticket.place.id;
  try {
    check_room(client, resume.id);
    if (owners_.contains(request)) throw UsageError("another client has this lock's ticket");
    driver_.apply([&](lease::LeasedMajority& machine, Time time, lease::Effects& out) {
      machine.adopt(time, resume.ticket, out);
      remember(request, {&client, resume.id, resume.ticket.lease});
    });
    log_.write_sparingly("took over what " + client.who + " holds");
  } catch (const UsageError& error) {
    reply(client, Ended{.id = resume.id, .ending = Ending::lost, .reason = error.what()});
  }
}

void Clients::on(Client& client, Release& release) {
  if (const auto entry = client.requests.extract(release.id)) this->release(entry.mapped());
  if (!release.confirm) return;
  loop_.run_deferred();  // The members hear of it before the client does.
  reply(client, Released{release.id});
}

void Clients::on(Client& client, Explain& explain) {
  const auto found = client.requests.find(explain.id);
  if (found == client.requests.end()) return;
  const lease::Ticket* const ticket = driver_.machine().ticket(found->second);
  if (ticket == nullptr || ticket->token != 0) return;
  const lease::WaitView view = driver_.machine().waiting(found->second);
  const std::string holder = view.holder.empty() ? "somebody else has it" : "held by " + view.holder;
  reply(client, Waiting{.id = explain.id,
                        .stamp = ticket->place.stamp,
                        .has_majority = view.has_majority,
                        .reason = view.has_majority ? holder : driver_.explain_no_majority(view.missing)});
}

void Clients::on(Client& client, Inspect& /*inspect*/) {
  driver_.inspect([this, id = client.id](const Status& status) {
    if (const auto found = clients_.find(id); found != clients_.end()) reply(*found->second, status);
  });
}

void Clients::notify(const lease::Event& event) {
  const auto found = owners_.find(event.id);
  if (found == owners_.end()) return;
  Client& client = *found->second.client;
  const ClaimId claim = found->second.claim;
  switch (event.outcome) {
    case lease::Outcome::granted:
      reply(client, Granted{.id = claim, .ticket = *driver_.machine().ticket(event.id), .at = now()});
      return;
    case lease::Outcome::extended:
      // A client that misses one only believes its lease to be shorter than it is.
      if (client.backlog() < largest_reply)
        reply(client, Extended{.id = claim, .valid_until = event.valid_until});
      return;
    case lease::Outcome::lost:
      log_.write_sparingly(client.who + " lost a lock: its lease could not be renewed");
      reply(client, Ended{.id = claim, .ending = Ending::lost, .reason = "its lease ran out"});
      return;
    case lease::Outcome::busy:
      reply(client, Ended{.id = claim, .ending = Ending::busy, .reason = "somebody else has it"});
      break;
    case lease::Outcome::no_majority:
      reply(client,
            Ended{.id = claim, .ending = Ending::no_majority, .reason = driver_.explain_no_majority()});
      break;
  }
  client.requests.erase(claim);
  forget(event.id);
}

void Clients::announce_places() {
  for (const auto& [request, owner] : owners_) {
    Explain explain{owner.claim};
    on(*owner.client, explain);
  }
}

void Clients::close() {
  loop_.run_deferred();
  owners_.clear();
  renewals_an_hour_ = 0;
  clients_.clear();
}

void Clients::check_room(const Client& client, ClaimId claim) const {
  if (client.requests.contains(claim)) throw PeerError("it used a request's number twice");
  if (owners_.size() >= most_requests) {
    throw UsageError("the agent has reached its limit of " + std::to_string(most_requests) +
                     " open requests");
  }
}

void Clients::check_pace(Span lease) const {
  if (renewals_an_hour_ + renewals_an_hour(lease) <= most_renewals_a_second * seconds_an_hour) return;
  throw UsageError("the agent has reached its limit of " + std::to_string(most_renewals_a_second) +
                   " renewals a second; longer leases allow more open requests");
}

void Clients::remember(lease::RequestId request, Owner owner) {
  owner.client->requests.emplace(owner.claim, request);
  owners_.emplace_hint(owners_.end(), request, owner);
  renewals_an_hour_ += renewals_an_hour(owner.lease);
}

void Clients::forget(lease::RequestId request) {
  if (const auto entry = owners_.extract(request)) {
    renewals_an_hour_ -= renewals_an_hour(entry.mapped().lease);
  }
}

void Clients::release(lease::RequestId request) {
  forget(request);
  driver_.apply([&](auto& machine, Time time, auto& out) { machine.release(time, request, out); });
}

void Clients::detach(Id id) {
  const auto entry = clients_.extract(id);
  // All are disowned first, as releasing one may grant another of the same client's.
  for (const auto& [claim, request] : entry.mapped()->requests) forget(request);
  for (const auto& [claim, request] : entry.mapped()->requests) release(request);
}

void Clients::reply(Client& client, const FromAgent& message) {
  append_message(client.unsent, message, scratch_);
  client.flush.request();
}

}  // namespace tacet::lock
