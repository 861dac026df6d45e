#include "tacet/runtime/peer/connections.hpp"

#include <algorithm>

namespace tacet::peer {
namespace {

std::string name(NodeId peer) { return "peer " + std::to_string(peer); }

net::MeshOptions mesh_options(const PeerOptions& options, std::string& address) {
  constexpr int beats_of_silence = 10;
  if (options.silence.count() < beats_of_silence) throw UsageError("`silence` must be at least 10 ms");
  net::MeshOptions mesh{.terms = "peers 1, " + options.algorithm + ", size " + std::to_string(options.size),
                        .name = name(options.id),
                        .admit_guests = true,
                        // Room for a tag.
                        .max_frame = 2 * Peer::max_message_bytes,
                        .heartbeat = options.silence / beats_of_silence,
                        .silence = options.silence};
  if (!options.key_file.empty()) mesh.key = net::Key::load(options.key_file);
  const net::Address listen = net::Address::parse(options.listen);
  net::require_key_off_loopback(listen, mesh.key);
  mesh.listener = net::Listener::bind(listen);
  address = mesh.listener->address.text();
  return mesh;
}

}  // namespace

Connections::Connections(const PeerOptions& options, Identity self)
    : self_(self),
      connect_timeout_(options.connect_timeout),
      silence_(options.silence),
      closed_because_(options.join.empty() ? "" : "it has not joined the network itself"),
      mesh_(loop_, mesh_options(options, address_), *this),
      signal_(loop_, [this] {
        const std::scoped_lock lock(mutex_);
        ++changes_;
        changed_.notify_one();
      }) {
  for (const auto& [id, address] : options.neighbours) {
    if (id > self.id) awaited_.insert(id);
  }
  thread_ = std::thread([this] { loop_.run(); });
}

Connections::~Connections() {
  {
    const net::Loop::Turn turn(loop_);
    mesh_.finish();
  }
  await(Clock::now() + silence_, [this] { return open_sockets_ == 0; });
  loop_.stop();
  thread_.join();
}

// `done` is asked in a turn.
void Connections::await(Clock::time_point deadline, const std::function<bool()>& done) {
  for (std::uint64_t seen = 0;;) {
    {
      const net::Loop::Turn turn(loop_);
      if (done()) return;
      seen = changes_;
    }
    std::unique_lock lock(mutex_);
    if (!changed_.wait_until(lock, deadline, [&] { return changes_ != seen; })) return;
  }
}

void Connections::found(const std::map<NodeId, std::string>& neighbours) {
  const Clock::time_point deadline = Clock::now() + connect_timeout_;
  for (const auto& [id, address] : neighbours) {
    if (id < self_.id) call(address, id, deadline);
  }
  await(deadline, [this] { return awaited_.empty(); });
  const net::Loop::Turn turn(loop_);
  if (!awaited_.empty()) throw PeerError("gave up waiting for " + name(*awaited_.begin()) + last_refusal_);
}

NodeId Connections::connect(const std::string& address) {
  return call(address, std::nullopt, Clock::now() + connect_timeout_);
}

NodeId Connections::call(const std::string& address, std::optional<NodeId> founder,
                         Clock::time_point deadline) {
  const net::Address parsed = net::Address::parse(address);
  ConnectionId id = 0;
  {
    const net::Loop::Turn turn(loop_);
    const net::PeerId seat = mesh_.invite(parsed);
    id = ++last_id_;
    seats_[seat] = {.id = id, .dialled = true, .founder = founder};
    seat_of_[id] = seat;
    call_ = {parsed.text()};
  }
  await(deadline, [this] { return call_->answered || !call_->failure.empty(); });
  const net::Loop::Turn turn(loop_);
  Call call = *std::exchange(call_, std::nullopt);
  if (call.answered) return *call.answered;
  if (const auto seat = seat_of_.find(id); seat != seat_of_.end()) {
    if (call.failure.empty()) call.failure = "time ran out; " + mesh_.status(seat->second).trouble;
    close(seats_.find(seat->second));
  }
  throw PeerError("cannot connect to " + call.address + ": " + call.failure);
}

void Connections::send(const std::vector<Outgoing>& frames) {
  const net::Loop::Turn turn(loop_);
  for (const auto& [connection, frame] : frames) {
    const auto seat = seat_of_.find(connection);
    if (seat == seat_of_.end()) continue;
    if (frame) {
      mesh_.send(seat->second, *frame);
    } else {
      close(seats_.find(seat->second));
    }
  }
}

void Connections::end(const std::string& reason) {
  const net::Loop::Turn turn(loop_);
  closed_because_ = reason;
  while (!seats_.empty()) close(seats_.begin());
}

std::deque<Arrival> Connections::take(Clock::time_point deadline) {
  std::deque<Arrival> taken;
  await(deadline, [&] {
    taken.swap(arrivals_);
    return !taken.empty() || Clock::now() >= deadline;
  });
  return taken;
}

void Connections::on_up(net::PeerId seat) {
  ++open_sockets_;
  if (const auto dialled = seats_.find(seat); dialled != seats_.end())
    return mesh_.send(seat, wire::to_bytes(Greeting{self_, dialled->second.founder}));
  seats_[seat] = {.id = ++last_id_};
  seat_of_[last_id_] = seat;
}

void Connections::on_frame(net::PeerId seat, net::View payload) {
  const auto found = seats_.find(seat);
  if (found == seats_.end()) return;
  const Connection& connection = found->second;
  if (connection.peer) {
    arrive({.kind = Arrival::Kind::frame,
            .connection = connection.id,
            .peer = *connection.peer,
            .frame = {payload.begin(), payload.end()}});
  } else if (connection.dialled) {
    hear_answer(found, wire::from_bytes<Greeting>(payload));
  } else {
    answer(found, wire::from_bytes<Greeting>(payload));
  }
}

void Connections::on_down(net::PeerId seat, const std::string& reason) {
  --open_sockets_;
  signal_.request();
  const auto gone = seats_.extract(seat);
  if (!gone) return;
  const Connection& connection = gone.mapped();
  seat_of_.erase(connection.id);
  if (connection.peer) {
    arrive({.kind = Arrival::Kind::down,
            .connection = connection.id,
            .peer = *connection.peer,
            .reason = reason});
  } else if (connection.dialled) {
    call_->failure = reason;
  }
}

void Connections::on_refused(const std::string& who, const std::string& reason) {
  last_refusal_ = "; a connection was refused: " + reason;
  if (call_ && call_->address == who) call_->failure = reason;
  signal_.request();
}

std::string Connections::objection(const Greeting& greeting) {
  const NodeId from = greeting.from.id;
  const std::string self = name(self_.id);
  if (from == self_.id) return "both ends are " + self;
  if (!closed_because_.empty()) return self + " takes no link: " + closed_because_;
  if (linked_to(from) != seats_.end()) return self + " has a link to " + name(from) + " already";
  if (!greeting.founder)
    return awaited_.contains(from) ? self + " lists " + name(from) + " as a founder" : "";
  if (greeting.founder != self_.id) return "it is " + self + ", and not " + name(*greeting.founder);
  return awaited_.contains(from) ? "" : self + " is not waiting for " + name(from) + " as a first neighbour";
}

void Connections::answer(Seat seat, const Greeting& greeting) {
  const std::string refusal = objection(greeting);
  mesh_.send(seat->first, wire::to_bytes(Greeting{self_, greeting.founder, refusal}));
  if (!refusal.empty()) {
    on_refused({}, refusal);
    return close(seat);
  }
  awaited_.erase(greeting.from.id);
  seat->second.founder = greeting.founder;
  bring_up(seat, greeting.from);
}

// If two peers dial each other at once, both keep the call that the higher id made.
void Connections::hear_answer(Seat seat, const Greeting& greeting) {
  signal_.request();
  const auto rival = linked_to(greeting.from.id);
  const bool linked = rival != seats_.end() && rival->second.peer == greeting.from;
  if (!greeting.refusal.empty() && !linked) {
    call_->failure = greeting.refusal;
    return close(seat);
  }
  call_->answered = greeting.from.id;
  if (linked && (!greeting.refusal.empty() || greeting.from.id > self_.id)) return close(seat);
  if (rival != seats_.end()) {
    arrive({.kind = Arrival::Kind::down,
            .connection = rival->second.id,
            .peer = *rival->second.peer,
            .reason = "a newer connection replaced it"});
    close(rival);
  }
  bring_up(seat, greeting.from);
}

void Connections::bring_up(Seat seat, Identity peer) {
  closed_because_.clear();
  seat->second.peer = peer;
  arrive({Arrival::Kind::up, seat->second.id, peer, seat->second.founder.has_value()});
}

void Connections::close(Seat seat) {
  mesh_.close(seat->first);
  seat_of_.erase(seat->second.id);
  seats_.erase(seat);
}

void Connections::arrive(Arrival arrival) {
  arrivals_.push_back(std::move(arrival));
  signal_.request();
}

Connections::Seat Connections::linked_to(NodeId peer) {
  return std::ranges::find_if(
      seats_, [&](const auto& seat) { return seat.second.peer && seat.second.peer->id == peer; });
}

}  // namespace tacet::peer
