#include "tacet/lock/agent/clients.hpp"

#include <sys/socket.h>

#include <csignal>

namespace tacet::lock {
namespace {

// A client that lets this much go unread is no longer listened to.
constexpr std::size_t largest_backlog = 2 * largest_reply;

ucred peer_of(const net::Descriptor& socket) {
  ucred peer{.pid = 0, .uid = ~uid_t{0}, .gid = 0};
  socklen_t size = sizeof peer;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

}  // namespace

struct Clients::Client {
  Client(Clients& clients, Id number, net::Descriptor socket)
      : id(number),
        peer(peer_of(socket)),
        process(clients.host_ + " pid " + std::to_string(peer.pid)),
        who(process),
        stream(clients.loop_, std::move(socket),
               {.received = [&clients, number](net::View bytes) { clients.receive(number, bytes); },
                .closed = [&clients, number](const std::string& /*reason*/) { clients.detach(number); }}),
        flush(clients.loop_, [this] { stream.write(unsent); }) {}

  std::size_t backlog() const { return unsent.size() + stream.queued(); }

  Id id;
  ucred peer;
  std::string process;
  std::string who;
  bool ignored = false;
  std::string label;
  Mark mark = 0;
  bool holds = false;  // Of a client with a mark, which has one claim at a time.
  bool followed = false;
  net::FrameReader reader{largest_request};
  net::Buffer unsent;
  net::Stream stream;
  net::Deferred flush;
};

Clients::Clients(net::Loop& loop, Driver& driver, Log& log) : loop_(loop), driver_(driver), log_(log) {}
Clients::~Clients() = default;

void Clients::call(const Client& client, auto& request) {
  driver_.give(lease::Agent::Call{client.id, std::move(request), client.who});
}

void Clients::reply(Client& client, const auto& message) {
  append_as<FromAgent>(client.unsent, message, scratch_);
  client.flush.request();
}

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
  client.label = " (" + introduce.label.substr(0, longest_label) + ")";
  client.who = client.process + client.label;
  client.mark = introduce.mark;
}

void Clients::on(Client& client, Acquire& acquire) { call(client, acquire); }

void Clients::on(Client& client, Explain& explain) { call(client, explain); }

void Clients::on(Client& client, Resume& resume) {
  const ClaimId claim = resume.id;
  call(client, resume);
  if (!driver_.agent().serves(client.id, claim)) return;
  hold(client);
  log_.write_sparingly("took over what " + client.who + " holds");
}

void Clients::on(Client& client, Release& release) {
  client.holds = false;
  orphans_.forget(client.id);
  call(client, release);
  if (!confirmation_) return;
  const Released released = *std::exchange(confirmation_, std::nullopt);
  loop_.run_deferred();  // The members hear of it before the client does.
  reply(client, released);
}

void Clients::on(Client& client, Inspect& /*inspect*/) {
  driver_.inspect([this, id = client.id](const Status& status) {
    if (const auto found = clients_.find(id); found != clients_.end()) reply(*found->second, status);
  });
}

void Clients::on(Client& client, Order& order) {
  if (client.peer.uid != 0 && client.peer.uid != ::geteuid())
    return reply(client, Answer{Answer::Result::refused, "only root and the agent's own user may do that"});
  if (order.verb > Order::Verb::remove) throw BadMessage("its order is unknown");
  constexpr std::array verbs{"init", "member add ", "member remove "};
  log_.write_sparingly(client.who + " orders: " + verbs.at(static_cast<std::size_t>(order.verb)) +
                       order.address);
  driver_.order(client.id, std::move(order));
}

void Clients::on(Client& client, Linger& /*linger*/) {
  if (!client.holds || client.followed) return;
  follow(client, [] {});
  orphans_.look();
}

void Clients::hold(Client& client) {
  client.holds = client.mark != 0;
  if (client.holds && !std::exchange(roll_call_due_, true)) roll_call_.start(std::chrono::milliseconds(250));
}

// A holder that is killed says nothing, and its command may keep the connection open.
void Clients::call_roll() {
  roll_call_due_ = false;
  for (const auto& [id, client] : clients_) {
    if (!client->holds || client->followed) continue;
    if (::kill(client->peer.pid, 0) != 0 && errno == ESRCH) {
      follow(*client, [] {});
    } else {
      hold(*client);
    }
  }
}

// From now on the lock is shown under a process of the command's that is alive.
void Clients::follow(Client& client, std::function<void()> gone) {
  client.followed = true;
  const auto found = [this, id = client.id, was = client.who, label = client.label](pid_t survivor) {
    log_.write_sparingly(was + " has gone; its lock is kept while its command runs on");
    driver_.give(lease::Agent::Rename{id, host_ + " pid " + std::to_string(survivor) + label});
  };
  orphans_.follow(client.id, client.mark, {.found = found, .gone = std::move(gone)});
}

// It is answered at once, and no connection has the number 0.
Answer Clients::init() {
  driver_.order(0, {});
  return own_answer_;
}

void Clients::pass_on(Id client, const Answer& answer) {
  if (client == 0) own_answer_ = answer;
  if (const auto found = clients_.find(client); found != clients_.end()) reply(*found->second, answer);
}

void Clients::pass_on(lease::Agent::Reply& sent) {
  const auto found = clients_.find(sent.session);
  if (found == clients_.end()) return;
  Client& client = *found->second;
  if (const auto* const released = std::get_if<Released>(&sent.reply)) {
    confirmation_ = *released;
    return;
  }
  if (std::holds_alternative<Granted>(sent.reply)) hold(client);
  // A client that misses one only believes its lease to be shorter than it is.
  if (std::holds_alternative<Extended>(sent.reply) && client.backlog() >= largest_reply) return;
  if (auto* const waiting = std::get_if<Waiting>(&sent.reply)) {
    if (!waiting->has_majority) waiting->reason = driver_.health().explain_no_majority(sent.silent);
  } else if (auto* const ended = std::get_if<Ended>(&sent.reply)) {
    if (ended->ending == Ending::no_majority) ended->reason = driver_.health().explain_no_majority();
    if (ended->ending == Ending::lost) {
      log_.write_sparingly(client.who + " lost a lock: its lease could not be renewed");
    }
  }
  std::visit([&](const auto& message) { reply(client, message); }, sent.reply);
}

void Clients::close() {
  loop_.run_deferred();
  clients_.clear();
}

void Clients::detach(Id id) {
  const auto entry = clients_.extract(id);
  const auto hang_up = [this, id] { driver_.give(lease::Agent::Hangup{id}); };
  if (entry && entry.mapped()->holds && entry.mapped()->mark != 0) {
    follow(*entry.mapped(), hang_up);
  } else {
    hang_up();
  }
}

}  // namespace tacet::lock
