#include "tacet/runtime/peer.hpp"

#include <algorithm>
#include <random>

#include "tacet/base/detail/names.hpp"
#include "tacet/protocol/catalogue.hpp"
#include "tacet/protocol/peer/layer.hpp"
#include "tacet/runtime/driver.hpp"
#include "tacet/runtime/peer/connections.hpp"
#include "tacet/transport/transport.hpp"

namespace tacet {
namespace {

using peer::Arrival;
using peer::Layer;
using Clock = peer::Connections::Clock;
using Stage = Layer::Stage;

AnyAlgorithm detector_for(const PeerOptions& options) {
  AnyAlgorithm detector =
      find_named("detector", options.algorithm, algorithms_for(termination::Contract::name));
  if (const char* objection = peer::objection_to(detector.info))
    throw UsageError(options.algorithm + " cannot run between peers: it " + objection);
  const auto require = [](bool holds, const std::string& otherwise) {
    if (!holds) throw UsageError(otherwise);
  };
  require(options.id != no_node && !options.neighbours.contains(options.id),
          "a peer's id is below 2^32 - 1, and is not among its neighbours");
  require(options.join.empty() || options.neighbours.empty(),
          "a founder has `neighbours`, and a newcomer has `join`, but no peer has both");
  require(options.join.empty() || detector.info.tolerates.new_links,
          options.algorithm + " does not tolerate newcomers");
  require(!detector.info.needs.size || options.id < options.size,
          options.algorithm + " needs `size`, the number of peers, and ids below it");
  require(options.tick.count() > 0, "a tick must be longer than 0");
  return detector;
}

std::uint64_t new_incarnation() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

Clock::time_point after(runtime::Seconds span) {
  constexpr runtime::Seconds a_century(3e9);
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::clamp(span, {}, a_century));
}

}  // namespace

class Peer::State {
 public:
  State(const PeerOptions& options, PeerHandlers handlers);
  ~State() { abort("it ended before the verdict, without leave()"); }

  const Layer& layer() const { return driver_.machine().value().as<Layer>(); }
  const Site& site() const { return driver_.site(); }
  peer::Connections& connections() { return connections_; }

  // These throw UsageError, or else why there can be no verdict.
  void require_running() const;
  void require_work(const char* call) const;
  void require_tolerance(bool tolerated, const char* change) const;
  void require_no_handler() const;
  void require_known(NodeId peer) const;

  void give(const peer::Input& input);
  void send(NodeId to, std::string_view message);
  // Handles what has arrived, having waited until `deadline` for anything. Returns whether there was any.
  bool serve(Clock::time_point deadline);
  // Serves as an idle peer until the end, `done` or the deadline.
  void rest(Clock::time_point deadline, const std::function<bool()>& done);

 private:
  AnyAlgorithm link_first(const AnyAlgorithm& detector);
  void stepped(const AnyOut& out);
  void handle(const Arrival& arrival);
  void tell_program();
  void tell(const peer::Notice& notice);
  Clock::time_point run_timers();
  void flush();
  void abort(const std::string& reason) noexcept;
  void throw_if_failed() const;

  const PeerOptions options_;
  const PeerHandlers handlers_;
  const AnyAlgorithm detector_;
  const peer::Identity self_;
  peer::Connections connections_;
  // The connection that the machine means by each neighbour.
  std::map<NodeId, peer::ConnectionId> connection_to_;
  std::deque<Arrival> inbox_;
  std::vector<peer::Connections::Outgoing> outbox_;
  std::deque<peer::Notice> notices_;
  bool serving_ = false;
  std::uint64_t snapshots_ = 0;
  Clock::time_point next_wave_;
  runtime::Driver driver_;
};

Peer::State::State(const PeerOptions& options, PeerHandlers handlers)
    : options_(options),
      handlers_(std::move(handlers)),
      detector_(detector_for(options)),
      self_{options.id, new_incarnation()},
      connections_(options, self_),
      driver_(link_first(detector_), {.self = options.id, .size = options.size},
              {[began = Clock::now()] { return runtime::Seconds(Clock::now() - began); }, options.tick},
              {.send =
                   [this](NodeId to, std::span<const std::byte> message) {
                     outbox_.emplace_back(connection_to_.at(to), wire::Bytes(message.begin(), message.end()));
                   },
               .stepped = [this](const Event& /*event*/, const AnyOut& out) { stepped(out); }}) {
  driver_.start();
  if (!options.join.empty()) {
    handle(inbox_.front());
    inbox_.pop_front();
  }
  flush();
}

// Makes the first links, and returns the machine that begins with them.
AnyAlgorithm Peer::State::link_first(const AnyAlgorithm& detector) {
  if (options_.on_listening) options_.on_listening(connections_.address());
  const bool founder = options_.join.empty();
  if (founder) {
    connections_.found(options_.neighbours);
  } else {
    connections_.connect(options_.join);
  }
  std::vector<peer::Identity> neighbours;
  for (Arrival& arrival : connections_.take(Clock::now())) {
    if (arrival.founding) {
      neighbours.push_back(arrival.peer);
      connection_to_[arrival.peer.id] = arrival.connection;
    } else {
      inbox_.push_back(std::move(arrival));
    }
  }
  return {.info = {.needs = {.clock = detector.info.needs.clock}}, .make = [=, this](const Site& site) {
            return erase(Layer(detector, site, self_.incarnation, founder, neighbours));
          }};
}

void Peer::State::stepped(const AnyOut& out) {
  const auto& outputs = out.outputs.as<peer::Outputs>();
  notices_.insert(notices_.end(), outputs.notices.begin(), outputs.notices.end());
  for (const NodeId peer : outputs.hang_up) {
    if (const auto link = connection_to_.extract(peer)) outbox_.emplace_back(link.mapped(), std::nullopt);
  }
}

void Peer::State::flush() {
  if (!outbox_.empty()) connections_.send(std::exchange(outbox_, {}));
  if (layer().ended())
    connections_.end(layer().stage() == Stage::left ? "it has left" : "the computation is over");
}

void Peer::State::give(const peer::Input& input) {
  driver_.give(input);
  if (!serving_) flush();
}

void Peer::State::send(NodeId to, std::string_view message) {
  require_work("send()");
  require_known(to);
  if (message.size() > max_message_bytes) throw UsageError("a message may have at most 16 MiB");
  if (layer().backlog() + message.size() > options_.max_backlog_bytes)
    throw Error("the backlog would pass max_backlog_bytes; call poll() until backlog() is smaller");
  give(peer::Send{to, message});
}

void Peer::State::handle(const Arrival& arrival) {
  const NodeId peer = arrival.peer.id;
  if (arrival.kind == Arrival::Kind::up) {
    connection_to_[peer] = arrival.connection;
    return give(peer::LinkUp{arrival.peer});
  }
  const auto current = connection_to_.find(peer);
  if (current == connection_to_.end() || current->second != arrival.connection) return;
  if (arrival.kind == Arrival::Kind::down) return give(peer::LinkDown{peer, arrival.reason});
  driver_.deliver(peer, arrival.frame);
}

// Each step's notices are told before the next arrival, so that a snapshot records the state at its step.
void Peer::State::tell_program() {
  while (!notices_.empty()) {
    const peer::Notice notice = std::move(notices_.front());
    notices_.pop_front();
    tell(notice);
  }
}

void Peer::State::tell(const peer::Notice& notice) {
  const auto call = [](const auto& handler, const auto&... arguments) {
    if (handler) handler(arguments...);
  };
  using enum peer::Notice::Kind;
  switch (notice.kind) {
    case message:
      if (!handlers_.message) throw UsageError("a message arrived, and there is no `message` handler");
      return handlers_.message(notice.peer, notice.text);
    case lost:
    case maybe_lost:
      if (handlers_.lost) return handlers_.lost(notice.peer, notice.text, notice.kind == maybe_lost);
      throw_if_failed();
      throw PeerError("the link to peer " + std::to_string(notice.peer) +
                      " went down before a message was acknowledged, and there is no `lost` handler");
    case link_up:
      return call(handlers_.link_up, notice.peer);
    case link_down:
      return call(handlers_.link_down, notice.peer, notice.text);
    case record:
      return call(handlers_.record, ++snapshots_);
    case in_transit:
      return call(handlers_.in_transit, snapshots_, notice.peer, notice.text);
    case snapshot_complete:
      return call(handlers_.snapshot_complete, snapshots_);
    case deadlocked:
      return call(handlers_.deadlocked, notice.deadlocked);
  }
}

// Returns when there will next be something to do.
Clock::time_point Peer::State::run_timers() {
  if (const std::optional<TimerId> timer = driver_.due_timer()) {
    driver_.step(Event::timeout(*timer));
    return Clock::now();
  }
  Clock::time_point next = driver_.next_timer() ? after(options_.tick) : Clock::time_point::max();
  if (!layer().may_start(site())) return next;
  if (Clock::now() < next_wave_) return std::min(next, next_wave_);
  next_wave_ = after(options_.wave_interval);
  give(peer::Start{});
  return Clock::now();
}

bool Peer::State::serve(Clock::time_point deadline) {
  require_no_handler();
  bool any = !notices_.empty();
  serving_ = true;
  try {
    tell_program();
    deadline = std::min(deadline, run_timers());
    tell_program();
    flush();
    if (any || layer().ended() || !inbox_.empty()) deadline = Clock::now();
    std::ranges::move(connections_.take(deadline), std::back_inserter(inbox_));
    for (; !inbox_.empty() && !layer().ended(); inbox_.pop_front()) {
      any = true;
      handle(inbox_.front());
      tell_program();
    }
  } catch (...) {
    serving_ = false;
    notices_.clear();
    abort(describe_current_exception());
    throw;
  }
  serving_ = false;
  flush();
  throw_if_failed();
  return any;
}

void Peer::State::rest(Clock::time_point deadline, const std::function<bool()>& done) {
  require_no_handler();
  for (bool late = false;; late = Clock::now() >= deadline) {
    // A loss that the program has yet to hear of is work.
    if (notices_.empty() && layer().working()) driver_.give(peer::Input(peer::Idle{}));
    // No echo may leave before the program has recorded its snapshot.
    if (notices_.empty() || layer().ended()) flush();
    throw_if_failed();
    if (notices_.empty() && (late || layer().ended() || (done && done()))) return;
    serve(deadline);
  }
}

void Peer::State::abort(const std::string& reason) noexcept {
  try {
    give(peer::Abort{reason});
  } catch (...) {  // NOLINT(bugprone-empty-catch): the others then see the links close.
  }
}

void Peer::State::throw_if_failed() const {
  if (layer().stage() != Stage::failed) return;
  const auto& [reason, reached, missing] = layer().failure();
  if (reached > 0) throw Partitioned(reason, reached, missing);
  throw PeerError(reason);
}

void Peer::State::require_running() const {
  throw_if_failed();
  if (layer().ended()) throw UsageError("this peer has had the verdict, or has left");
}

void Peer::State::require_work(const char* call) const {
  require_running();
  if (!layer().working()) throw UsageError(std::string(call) + " needs an active peer; see wake()");
}

void Peer::State::require_tolerance(bool tolerated, const char* change) const {
  require_running();
  if (!tolerated) throw UsageError(options_.algorithm + " does not tolerate " + change);
}

void Peer::State::require_no_handler() const {
  if (serving_) throw UsageError("a handler cannot poll, wait, wake, leave or connect");
}

void Peer::State::require_known(NodeId peer) const {
  if (!layer().knows(peer)) throw UsageError("peer " + std::to_string(peer) + " is not a neighbour");
}

std::vector<NodeId> SpanningTree::children(NodeId peer) const {
  std::vector<NodeId> found;
  for (const auto& [child, parent] : parents) {
    if (parent == peer) found.push_back(child);
  }
  return found;
}

Peer::Peer(const PeerOptions& options, PeerHandlers handlers)
    : state_(std::make_unique<State>(options, std::move(handlers))) {}

Peer::~Peer() = default;

NodeId Peer::id() const { return state_->site().self; }
const std::string& Peer::address() const { return state_->connections().address(); }
std::vector<NodeId> Peer::neighbours() const { return state_->layer().open_links(); }
std::size_t Peer::backlog() const { return state_->layer().backlog(); }
bool Peer::is_active() const { return state_->layer().working(); }
termination::WaveView Peer::wave() const { return state_->layer().wave(state_->site()); }

void Peer::send(NodeId to, std::string_view message) { state_->send(to, message); }

void Peer::expect_from(std::vector<NodeId> neighbours) {
  state_->require_work("expect_from()");
  for (const NodeId peer : neighbours) state_->require_known(peer);
  state_->give(peer::Expect{std::move(neighbours)});
}

bool Peer::poll() { return state_->serve(Clock::now()); }

void Peer::wait() {
  while (!wait_for(std::chrono::hours(1))) {
  }
}

bool Peer::wait_for(std::chrono::duration<double> timeout) {
  if (state_->layer().stage() == Stage::left) state_->require_running();
  state_->rest(after(timeout), {});
  return state_->layer().stage() == Stage::terminated;
}

bool Peer::wake() {
  state_->require_no_handler();
  if (state_->layer().stage() == Stage::terminated) return false;
  state_->require_tolerance(state_->layer().tolerates_new_links(), "work from outside");
  state_->give(peer::Wake{});
  while (!is_active() && !state_->layer().ended()) state_->serve(after(std::chrono::hours(1)));
  return is_active();
}

NodeId Peer::connect(const std::string& address) {
  state_->require_no_handler();
  state_->require_tolerance(state_->layer().tolerates_new_links(), "new links");
  const NodeId neighbour = state_->connections().connect(address);
  poll();
  return neighbour;
}

void Peer::disconnect(NodeId neighbour) {
  state_->require_tolerance(state_->layer().tolerates_failed_links(), "the loss of a link");
  state_->require_known(neighbour);
  state_->give(peer::Disconnect{neighbour});
}

// A peer that has stopped is too late to leave, and stays for the roll call.
void Peer::leave() {
  if (state_->layer().stage() == Stage::terminated) return;
  state_->require_tolerance(state_->layer().tolerates_leaving(), "a peer's leaving");
  state_->rest(after(runtime::Seconds::max()), [this] { return state_->layer().may_leave(); });
  state_->give(peer::Depart{});
}

SpanningTree Peer::tree() const {
  if (state_->layer().stage() != Stage::terminated) throw UsageError("the tree is known after the verdict");
  SpanningTree tree{.parents = state_->layer().roll_call().tree()};
  tree.leader = tree.children(no_node).back();
  return tree;
}

}  // namespace tacet
