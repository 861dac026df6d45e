#include "tacet/net/mesh.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "tacet/base/detail/random.hpp"
#include "tacet/base/error.hpp"
#include "tacet/net/session.hpp"

namespace tacet::net {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds first_redial = 5ms;
constexpr std::chrono::milliseconds longest_redial = 200ms;

// The system's own retries come further and further apart, so a healed network is found sooner by a fresh
// dial. The earlier ones go on beside it, since the network may only be slow.
constexpr std::chrono::milliseconds fresh_dial_interval = 2s;
constexpr std::size_t most_dials = 4;

constexpr std::int64_t silences_per_handshake = 5;

// Beyond the members, this many connections may be in their handshake. One more evicts the oldest.
constexpr std::size_t most_strangers = 256;

std::chrono::nanoseconds now() { return std::chrono::steady_clock::now().time_since_epoch(); }

std::uint64_t digest(const std::vector<Address>& members) {
  std::uint64_t digest = 0;
  for (const Address& member : members) {
    for (const char c : member.text() + ",") digest = scramble(digest + static_cast<unsigned char>(c));
  }
  return digest;
}

}  // namespace

void require_key_off_loopback(const Address& address, const std::optional<Key>& key) {
  if (key || address.is_loopback()) return;
  throw UsageError(address.text() +
                   " is not on loopback, so a key file is required; make one with 'tacet keygen FILE'");
}

class Mesh::State {
 public:
  State(Loop& loop, MeshOptions options, MeshEvents& events);

  void send(PeerId peer, View payload);
  std::size_t queued(PeerId peer) const;
  bool is_up(PeerId peer) const { return peer < peers_.size() && peers_[peer].link != nullptr; }
  LinkStatus status(PeerId peer) const;
  PeerId invite(const Address& guest);
  void close(PeerId guest);
  void set_key(const Key& key);
  void finish();

 private:
  struct Connection {
    Connection(State& mesh, Descriptor socket, std::optional<PeerId> dialed);
    void write() { stream.write(session.output()); }

    std::optional<PeerId> peer;  // Known from the start if we dialed, and otherwise once it is up.
    Session session;
    Stream stream;
    std::string host = stream.remote_host();
    Deferred flush;
    std::list<Connection>::iterator place;
    // Silence is counted in heartbeats, not by the clock, so that a pause of our own condemns no peer.
    std::int64_t silent_beats = 0;
    std::int64_t beats_up = 0;
  };

  struct Peer {
    LinkStatus status;
    Connection* link = nullptr;
    bool was_up = false;
    // Only for a peer that we dial.
    Address address;
    std::vector<std::unique_ptr<Dial>> dials;  // Oldest first.
    std::unique_ptr<Timer> redial;
    std::chrono::milliseconds redial_delay = first_redial;
    std::size_t secrets_tried = 0;
  };

  // What the next invitation to an address inherits from the last.
  struct Backoff {
    std::chrono::milliseconds delay{};
    std::string trouble;
    std::int64_t beats = 0;
  };

  bool is_guest(PeerId peer) const { return peer >= options_.members.size(); }
  std::string no_answer() const {
    return "no answer for " + std::to_string(options_.silence.count()) + " ms";
  }
  bool is_shaking_hands(PeerId peer) const;
  void begin_dialing(PeerId peer, const Address& address);
  void dial(PeerId peer);
  void dial_later(PeerId peer, const std::string& trouble);
  void end_attempts(PeerId peer);
  void end_invitation(PeerId guest);
  void start_handshake(Descriptor socket, std::optional<PeerId> dialed);
  void on_bytes(Connection& connection, View input);
  void on_closed(Connection& connection, const std::string& reason);
  void fail_handshake(Connection& connection, const std::string& reason);
  bool has_key(const Connection& connection) const;
  void drop_retired();
  std::string objection(const Connection& connection) const;
  void bring_up(Connection& connection);
  PeerId seat_guest();
  void drop(Connection& connection, const std::string& reason);
  void beat();

  Loop& loop_;
  MeshOptions options_;
  MeshEvents& events_;
  std::optional<TlsContext> tls_;
  Hello hello_;
  std::vector<Peer> peers_;
  std::list<Connection> handshakes_;  // Oldest first.
  std::list<Connection> links_;
  std::optional<Acceptor> acceptor_;
  std::map<Address, Backoff> backoffs_;
  Timer heartbeat_;
  Timer key_changed_;
  bool finishing_ = false;
  std::string last_refusal_;
};

Mesh::State::Connection::Connection(State& mesh, Descriptor socket, std::optional<PeerId> dialed)
    : peer(dialed),
      session(dialed ? Side::dialer : Side::listener, mesh.tls_ ? &*mesh.tls_ : nullptr, mesh.hello_,
              mesh.options_.max_frame, dialed ? mesh.peers_[*dialed].secrets_tried : 0),
      stream(mesh.loop_, std::move(socket),
             {.received = [this, &mesh](View input) { mesh.on_bytes(*this, input); },
              .closed = [this, &mesh](const std::string& reason) { mesh.on_closed(*this, reason); },
              .drained =
                  [this, &mesh] {
                    if (session.is_up()) mesh.events_.on_drained(*peer);
                  }}),
      flush(mesh.loop_, [this] { write(); }) {}

Mesh::State::State(Loop& loop, MeshOptions options, MeshEvents& events)
    : loop_(loop),
      options_(std::move(options)),
      events_(events),
      peers_(options_.members.size()),
      heartbeat_(loop, [this] { beat(); }),
      key_changed_(loop, [this] { drop_retired(); }) {
  if (options_.listener) require_key_off_loopback(options_.listener->address, options_.key);
  for (const Address& member : options_.members) require_key_off_loopback(member, options_.key);
  if (options_.key) tls_.emplace(*options_.key);
  const std::optional<PeerId> self = options_.self;
  hello_ = {.terms = options_.terms,
            .member_list = digest(options_.members),
            .member = self,
            .name = self ? options_.members.at(*self).text() : options_.name};
  if (self && !options_.listener)
    options_.listener = Listener::bind(options_.members[*self], options_.members);
  if (options_.listener) {
    acceptor_.emplace(
        loop, std::move(options_.listener->socket),
        [this](Descriptor socket) { start_handshake(std::move(socket), std::nullopt); },
        [this](const std::string& why) {
          last_refusal_ = "this end " + why;
          events_.on_refused(options_.listener->address.text(), why);
        });
  }
  for (PeerId peer = 0; peer < peers_.size(); ++peer) {
    peers_[peer].status.name = options_.members[peer].text();
    if (!self || peer < *self) begin_dialing(peer, options_.members[peer]);
  }
  heartbeat_.start(options_.heartbeat);
}

void Mesh::State::send(PeerId peer, View payload) {
  if (!is_up(peer) || finishing_) return;
  peers_[peer].link->session.send(payload);
  peers_[peer].link->flush.request();
}

std::size_t Mesh::State::queued(PeerId peer) const {
  return is_up(peer) ? peers_[peer].link->session.unsent() + peers_[peer].link->stream.queued() : 0;
}

LinkStatus Mesh::State::status(PeerId peer) const {
  LinkStatus status = peers_.at(peer).status;
  if (const auto& dials = peers_[peer].dials; status.trouble.empty() && !dials.empty())
    status.trouble = dials.back()->trouble();
  if (status.up || peer == options_.self || peers_[peer].redial) return status;
  // It is for that peer to dial us, and we cannot tell whose a refused connection was.
  if (status.trouble.empty()) status.trouble = "it has not connected";
  if (!last_refusal_.empty()) status.trouble += "; " + last_refusal_;
  return status;
}

PeerId Mesh::State::invite(const Address& guest) {
  require_key_off_loopback(guest, options_.key);
  const PeerId id = seat_guest();
  peers_[id].status.name = guest.text();
  begin_dialing(id, guest);
  return id;
}

void Mesh::State::close(PeerId guest) {
  ensure(is_guest(guest), "a member's link is not closed alone");
  Peer& peer = peers_.at(guest);
  if (peer.redial) end_invitation(guest);
  end_attempts(guest);
  peer.redial.reset();
  if (peer.link == nullptr) return;
  peer.link->write();
  peer.link->stream.finish();
}

void Mesh::State::set_key(const Key& key) {
  tls_.emplace(key);
  options_.key = key;
  for (Peer& peer : peers_) peer.secrets_tried = 0;
  key_changed_.start(0ms);
}

void Mesh::State::finish() {
  finishing_ = true;
  acceptor_.reset();
  handshakes_.clear();
  for (Peer& peer : peers_) {
    peer.dials.clear();
    peer.redial.reset();
  }
  for (Connection& link : links_) {
    link.write();
    link.stream.finish();
  }
}

bool Mesh::State::is_shaking_hands(PeerId peer) const {
  return std::ranges::any_of(handshakes_, [&](const Connection& c) { return c.peer == peer; });
}

void Mesh::State::begin_dialing(PeerId peer, const Address& address) {
  Peer& state = peers_[peer];
  state.address = address;
  state.redial = std::make_unique<Timer>(loop_, [this, peer] { dial(peer); });
  const auto backoff = backoffs_.extract(address);
  if (!backoff) return dial(peer);
  state.redial_delay = backoff.mapped().delay;
  dial_later(peer, backoff.mapped().trouble);
}

void Mesh::State::dial(PeerId peer) {
  Peer& state = peers_[peer];
  state.redial->start(fresh_dial_interval);
  if (!state.dials.empty()) {
    state.status.trouble = state.dials.back()->trouble();
    if (!state.dials.back()->resolved()) return;
    if (state.dials.size() == most_dials) state.dials.erase(state.dials.begin());
  } else if (is_shaking_hands(peer)) {
    state.status.trouble = no_answer();
  }
  const auto done = [this, peer](Descriptor socket, const std::string& failure) {
    peers_[peer].dials.clear();
    if (socket) return start_handshake(std::move(socket), peer);
    peers_[peer].secrets_tried = 0;
    dial_later(peer, failure);
  };
  state.dials.push_back(std::make_unique<Dial>(loop_, state.address, done));
}

void Mesh::State::dial_later(PeerId peer, const std::string& trouble) {
  Peer& state = peers_[peer];
  state.status.trouble = trouble;
  if (!state.redial || (state.was_up && !options_.redial)) return;
  if (!state.dials.empty() || is_shaking_hands(peer)) return;  // The timer is running for that attempt.
  state.redial->start(state.redial_delay);
  state.redial_delay = std::min(2 * state.redial_delay, longest_redial);
}

void Mesh::State::end_attempts(PeerId peer) {
  Peer& state = peers_[peer];
  state.dials.clear();
  state.secrets_tried = 0;
  if (state.redial) state.redial->cancel();
  handshakes_.remove_if([&](const Connection& connection) { return connection.peer == peer; });
}

void Mesh::State::end_invitation(PeerId guest) {
  backoffs_[peers_[guest].address] = {.delay = peers_[guest].redial_delay,
                                      .trouble = peers_[guest].status.trouble};
}

void Mesh::State::start_handshake(Descriptor socket, std::optional<PeerId> dialed) {
  const auto is_stranger = [](const Connection& connection) { return !connection.peer; };
  if (dialed) {
    peers_[*dialed].redial->start(options_.silence);
  } else if (std::cmp_greater_equal(std::ranges::count_if(handshakes_, is_stranger),
                                    most_strangers + options_.members.size())) {
    handshakes_.erase(std::ranges::find_if(handshakes_, is_stranger));
  }
  Connection& connection = handshakes_.emplace_back(*this, std::move(socket), dialed);
  connection.place = std::prev(handshakes_.end());
  connection.flush.request();
}

void Mesh::State::on_bytes(Connection& connection, View input) {
  using Kind = Session::Event::Kind;
  Session& session = connection.session;
  try {
    while (const std::optional<Session::Event> event = session.next(input)) {
      switch (event->kind) {
        case Kind::greeted:
          if (const std::string reason = objection(connection); !reason.empty()) session.refuse(reason);
          session.accept();
          break;
        case Kind::up:
          bring_up(connection);
          break;
        case Kind::data:
          events_.on_frame(*connection.peer, event->payload);
          break;
        case Kind::pong:
          peers_[*connection.peer].status.round_trip = std::chrono::nanoseconds(now().count() - event->stamp);
          break;
      }
    }
  } catch (const PeerError& error) {
    if (connection.peer && peers_[*connection.peer].link == &connection)
      return drop(connection, error.what());
    connection.write();
    return fail_handshake(connection, error.what());
  }
  // A handshake gets a fixed time, or a stranger could keep its seat by sending a byte now and then.
  if (session.is_up()) {
    connection.silent_beats = 0;
  } else if (connection.peer) {
    peers_[*connection.peer].redial->start(options_.silence);
  }
  if (session.unsent() > 0 && !finishing_) connection.flush.request();
}

// A listener cannot explain itself to a dialer that it shares no key with.
void Mesh::State::on_closed(Connection& connection, const std::string& reason) {
  if (!connection.peer || connection.session.has_heard_hello()) return drop(connection, reason);
  fail_handshake(connection,
                 "it closed the connection in the handshake: do both ends have the same key file, and the "
                 "same release of tacet?");
}

// Neither end reports a failure while the dialer has a secret left that may do.
void Mesh::State::fail_handshake(Connection& connection, const std::string& reason) {
  const Tls* const tls = connection.session.tls();
  const std::string who = connection.peer ? peers_[*connection.peer].status.name : connection.host;
  if (connection.peer) {
    Peer& peer = peers_[*connection.peer];
    if (tls != nullptr && !tls->established() && ++peer.secrets_tried < tls_->secrets()) {
      handshakes_.erase(connection.place);
      return peer.redial->start(0ms);
    }
    peer.secrets_tried = 0;
  } else if (tls != nullptr && tls->expects_another_attempt()) {
    return drop(connection, reason);
  } else {
    last_refusal_ = "a connection from " + who + " was refused: " + reason;
  }
  drop(connection, reason);
  events_.on_refused(who, reason);
}

bool Mesh::State::has_key(const Connection& connection) const {
  const Tls* const tls = connection.session.tls();
  return !tls_ || (tls != nullptr && tls_->holds(tls->secret_id()));
}

void Mesh::State::drop_retired() {
  for (auto next = links_.begin(); next != links_.end();) {
    if (Connection& link = *next++; !has_key(link)) drop(link, "its key was retired");
  }
}

std::string Mesh::State::objection(const Connection& connection) const {
  const Hello& peer = connection.session.peer();
  if (connection.peer) {
    if (is_guest(*connection.peer) ? !peer.member : peer.member == connection.peer) return {};
    return peer.name + " answered at the address of " + peers_[*connection.peer].status.name;
  }
  if (!peer.member) return options_.admit_guests ? "" : peer.name + " is not a member";
  if (is_guest(*peer.member) || !options_.self || *peer.member <= *options_.self) {
    return peer.name + " has no reason to dial " + hello_.name;
  }
  return peers_[*peer.member].was_up && !options_.redial ? peer.name + " has joined once already" : "";
}

void Mesh::State::bring_up(Connection& connection) {
  const Hello& hello = connection.session.peer();
  if (!has_key(connection)) throw PeerError("its key was retired");
  const PeerId id = connection.peer ? *connection.peer : hello.member ? *hello.member : seat_guest();
  if (peers_[id].link != nullptr) {
    if (!options_.redial) throw PeerError(hello.name + " has joined once already");
    drop(*peers_[id].link, "it connected again");
  }
  connection.peer = id;
  links_.splice(links_.end(), handshakes_, connection.place);
  end_attempts(id);
  Peer& peer = peers_[id];
  peer.link = &connection;
  peer.was_up = true;
  if (is_guest(id)) peer.redial.reset();
  peer.status = {
      .name = hello.member ? options_.members[id].text() : hello.name, .up = true, .host = connection.host};
  connection.session.ping(now().count());
  events_.on_up(id);
}

PeerId Mesh::State::seat_guest() {
  auto id = static_cast<PeerId>(options_.members.size());
  while (id < peers_.size() && (is_up(id) || peers_[id].redial)) ++id;
  if (id == peers_.size()) peers_.emplace_back();
  peers_[id] = {};
  return id;
}

void Mesh::State::drop(Connection& connection, const std::string& reason) {
  const std::optional<PeerId> id = connection.peer;
  const bool was_link = id && peers_[*id].link == &connection;
  (was_link ? links_ : handshakes_).erase(connection.place);
  if (!id) return;
  dial_later(*id, reason);
  if (!was_link) return;
  Peer& peer = peers_[*id];
  if (is_guest(*id) && !peer.address.host.empty()) end_invitation(*id);
  last_refusal_.clear();  // It came before this link failed, and so explains nothing.
  peer.link = nullptr;
  peer.status.up = false;
  peer.status.round_trip.reset();
  events_.on_down(*id, reason);
}

void Mesh::State::beat() {
  heartbeat_.start(options_.heartbeat);
  const std::int64_t limit = options_.silence / options_.heartbeat;
  const std::string silent = no_answer();

  for (auto next = backoffs_.begin(); next != backoffs_.end();)
    next = ++next->second.beats > limit ? backoffs_.erase(next) : std::next(next);
  for (auto next = handshakes_.begin(); next != handshakes_.end();) {
    Connection& connection = *next++;
    if (++connection.silent_beats > silences_per_handshake * limit) drop(connection, silent);
  }
  for (auto next = links_.begin(); next != links_.end();) {
    Connection& link = *next++;
    if (++link.silent_beats > limit) {
      drop(link, silent);
    } else if (!finishing_) {
      // Only a link that lasts earns quick redialing, or one that fails at once would do so in a tight loop.
      if (++link.beats_up > 1) peers_[*link.peer].redial_delay = first_redial;
      link.session.ping(now().count());
      link.flush.request();
    }
  }
}

Mesh::Mesh(Loop& loop, MeshOptions options, MeshEvents& events)
    : state_(std::make_unique<State>(loop, std::move(options), events)) {}

Mesh::~Mesh() = default;
void Mesh::send(PeerId peer, View payload) { state_->send(peer, payload); }
std::size_t Mesh::queued(PeerId peer) const { return state_->queued(peer); }
bool Mesh::is_up(PeerId peer) const { return state_->is_up(peer); }
LinkStatus Mesh::status(PeerId peer) const { return state_->status(peer); }
PeerId Mesh::invite(const Address& guest) { return state_->invite(guest); }
void Mesh::close(PeerId guest) { state_->close(guest); }
void Mesh::set_key(const Key& key) { state_->set_key(key); }
void Mesh::finish() { state_->finish(); }

}  // namespace tacet::net
