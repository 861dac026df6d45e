#include "tacet/net/mesh.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include "tacet/base/detail/random.hpp"
#include "tacet/base/error.hpp"
#include "tacet/net/session.hpp"

namespace tacet::net {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds first_redial = 5ms;
constexpr std::chrono::milliseconds longest_redial = 200ms;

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
  void finish();

 private:
  struct Connection {
    Connection(State& mesh, Descriptor socket, std::optional<PeerId> dialed);
    void write() { stream.write(session.output()); }

    std::optional<PeerId> peer;  // Known from the start if we dialed, and otherwise once it is up.
    Session session;
    Stream stream;
    Deferred flush;
    std::list<Connection>::iterator place;
    // Silence is counted in heartbeats, not by the clock, so that a pause of our own condemns no peer.
    std::int64_t silent_beats = 0;
  };

  struct Peer {
    LinkStatus status;
    Connection* link = nullptr;
    bool was_up = false;
    std::unique_ptr<Dial> dial;
    std::int64_t dial_beats = 0;
    // Only for a peer that we dial.
    Address address;
    std::unique_ptr<Timer> redial;
    std::chrono::milliseconds redial_delay = first_redial;
  };

  bool is_guest(PeerId peer) const { return peer >= options_.members.size(); }
  void begin_dialing(PeerId peer, const Address& address);
  void dial(PeerId peer);
  void dial_later(PeerId peer, const std::string& trouble);
  void start_handshake(Descriptor socket, std::optional<PeerId> dialed);
  void on_bytes(Connection& connection, View input);
  void on_closed(Connection& connection, const std::string& reason);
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
  Timer heartbeat_;
  bool finishing_ = false;
  std::string last_refusal_;
};

Mesh::State::Connection::Connection(State& mesh, Descriptor socket, std::optional<PeerId> dialed)
    : peer(dialed),
      session(dialed ? Side::dialer : Side::listener, mesh.tls_ ? &*mesh.tls_ : nullptr, mesh.hello_,
              mesh.options_.max_frame),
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
      heartbeat_(loop, [this] { beat(); }) {
  if (options_.listener) require_key_off_loopback(options_.listener->address, options_.key);
  for (const Address& member : options_.members) require_key_off_loopback(member, options_.key);
  if (options_.key) tls_.emplace(*options_.key);
  const std::optional<PeerId> self = options_.self;
  hello_ = {.terms = options_.terms,
            .member_list = digest(options_.members),
            .member = self,
            .name = self ? options_.members.at(*self).text() : options_.name};
  if (self && !options_.listener) options_.listener = Listener::bind(options_.members[*self]);
  if (options_.listener) {
    acceptor_.emplace(loop, std::move(options_.listener->socket),
                      [this](Descriptor socket) { start_handshake(std::move(socket), std::nullopt); });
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
  if (status.up || peer == options_.self || peers_[peer].redial) return status;
  // It is for that peer to dial us, and we cannot tell whose a refused connection was.
  if (status.trouble.empty()) status.trouble = "it has not connected";
  if (!last_refusal_.empty()) status.trouble += "; " + last_refusal_;
  return status;
}

PeerId Mesh::State::invite(const Address& guest) {
  require_key_off_loopback(guest, options_.key);
  const PeerId id = seat_guest();
  peers_[id] = {.status = {.name = guest.text()}};
  begin_dialing(id, guest);
  return id;
}

void Mesh::State::close(PeerId guest) {
  ensure(is_guest(guest), "a member's link is not closed alone");
  Peer& peer = peers_.at(guest);
  peer.dial.reset();
  peer.redial.reset();
  handshakes_.remove_if([&](const Connection& connection) { return connection.peer == guest; });
  if (peer.link == nullptr) return;
  peer.link->write();
  peer.link->stream.finish();
}

void Mesh::State::finish() {
  finishing_ = true;
  acceptor_.reset();
  handshakes_.clear();
  for (Peer& peer : peers_) {
    peer.dial.reset();
    peer.redial.reset();
  }
  for (Connection& link : links_) {
    link.write();
    link.stream.finish();
  }
}

void Mesh::State::begin_dialing(PeerId peer, const Address& address) {
  peers_[peer].address = address;
  peers_[peer].redial = std::make_unique<Timer>(loop_, [this, peer] { dial(peer); });
  dial(peer);
}

void Mesh::State::dial(PeerId peer) {
  peers_[peer].dial_beats = 0;
  peers_[peer].dial = std::make_unique<Dial>(loop_, peers_[peer].address,
                                             [this, peer](Descriptor socket, const std::string& failure) {
                                               peers_[peer].dial.reset();
                                               if (socket) {
                                                 start_handshake(std::move(socket), peer);
                                               } else {
                                                 dial_later(peer, failure);
                                               }
                                             });
}

void Mesh::State::dial_later(PeerId peer, const std::string& trouble) {
  Peer& state = peers_[peer];
  state.status.trouble = trouble;
  if (!state.redial || (state.was_up && !options_.redial)) return;
  state.redial->start(state.redial_delay);
  state.redial_delay = std::min(2 * state.redial_delay, longest_redial);
}

void Mesh::State::start_handshake(Descriptor socket, std::optional<PeerId> dialed) {
  if (!dialed && handshakes_.size() >= most_strangers + options_.members.size()) {
    handshakes_.erase(
        std::find_if(handshakes_.begin(), handshakes_.end(), [](const Connection& c) { return !c.peer; }));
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
    const bool was_link = connection.peer && peers_[*connection.peer].link == &connection;
    const std::string who =
        connection.peer ? peers_[*connection.peer].status.name : connection.stream.remote_host();
    if (!was_link) connection.write();
    if (!connection.peer) last_refusal_ = "a connection from " + who + " was refused: " + error.what();
    drop(connection, error.what());
    if (!was_link) events_.on_refused(who, error.what());
    return;
  }
  // A handshake gets a fixed time, or a stranger could keep its seat by sending a byte now and then.
  if (session.is_up()) connection.silent_beats = 0;
  if (session.unsent() > 0 && !finishing_) connection.flush.request();
}

// A listener cannot explain itself to a dialer that it shares no key with.
void Mesh::State::on_closed(Connection& connection, const std::string& reason) {
  if (!connection.peer || connection.session.has_heard_hello()) return drop(connection, reason);
  const std::string who = peers_[*connection.peer].status.name;
  const std::string guess = "it closed the connection in the handshake: do both ends have the same key file?";
  drop(connection, guess);
  events_.on_refused(who, guess);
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
  const PeerId id = connection.peer ? *connection.peer : hello.member ? *hello.member : seat_guest();
  if (peers_[id].link != nullptr) {
    if (!options_.redial) throw PeerError(hello.name + " has joined once already");
    drop(*peers_[id].link, "it connected again");
  }
  connection.peer = id;
  links_.splice(links_.end(), handshakes_, connection.place);
  Peer& peer = peers_[id];
  peer.link = &connection;
  peer.was_up = true;
  if (is_guest(id)) peer.redial.reset();
  peer.status = {.name = hello.member ? options_.members[id].text() : hello.name, .up = true};
  connection.session.ping(now().count());
  events_.on_up(id);
}

PeerId Mesh::State::seat_guest() {
  auto id = static_cast<PeerId>(options_.members.size());
  while (id < peers_.size() && (is_up(id) || peers_[id].redial)) ++id;
  if (id == peers_.size()) peers_.emplace_back();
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
  last_refusal_.clear();  // It came before this link failed, and so explains nothing.
  peer.link = nullptr;
  peer.status.up = false;
  peer.status.round_trip.reset();
  events_.on_down(*id, reason);
}

void Mesh::State::beat() {
  heartbeat_.start(options_.heartbeat);
  const std::int64_t limit = options_.silence / options_.heartbeat;
  const std::string silent = "no answer for " + std::to_string(options_.silence.count()) + " ms";

  for (auto next = handshakes_.begin(); next != handshakes_.end();) {
    if (Connection& connection = *next++; ++connection.silent_beats > limit) drop(connection, silent);
  }
  for (PeerId id = 0; id < peers_.size(); ++id) {
    Peer& peer = peers_[id];
    if (peer.dial && peer.dial->resolved() && ++peer.dial_beats > limit) {
      peer.dial.reset();  // The system's own retries come further and further apart.
      dial_later(id, silent);
    }
    if (peer.link == nullptr) continue;
    if (++peer.link->silent_beats > limit) {
      drop(*peer.link, silent);
    } else if (!finishing_) {
      // Only a link that lasts earns quick redialing, or one that fails at once would do so in a tight loop.
      peer.redial_delay = first_redial;
      peer.link->session.ping(now().count());
      peer.link->flush.request();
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
void Mesh::finish() { state_->finish(); }

}  // namespace tacet::net
