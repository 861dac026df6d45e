#include "tacet/net/socket.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <asio/ip/tcp.hpp>
#include <asio/ip/v6_only.hpp>
#include <condition_variable>
#include <deque>
#include <list>
#include <optional>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/net/engine.hpp"
#include "tacet/net/lookup.hpp"

namespace tacet::net {
namespace {

using asio::ip::tcp;
// Reading, writing and waiting are the same calls on a Unix socket, so this one type serves both kinds.
using Socket = asio::basic_stream_socket<tcp, Loop::Engine::Executor>;
using Clock = std::chrono::steady_clock;

// A link's input buffer starts small, since a rank may have hundreds, and grows while reads fill it.
constexpr std::size_t first_read_size = 2048;
constexpr std::size_t largest_read_size = std::size_t{256} << 10U;
constexpr std::size_t small_write = std::size_t{64} << 10U;
constexpr std::chrono::milliseconds accept_retry{100};
constexpr std::chrono::seconds complaint_interval{10};
constexpr std::chrono::milliseconds next_address_delay{250};  // RFC 8305, 5.
// Ample for /etc/hosts, which is where the names of this machine are.
constexpr std::chrono::milliseconds local_name_patience{500};

// Programs that the host program starts must not inherit our sockets, and Asio does not see to that.
void open(Socket& socket, const tcp& protocol, std::error_code& error) {
  const int fd = ::socket(protocol.family(), SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0) {
    error.assign(errno, std::generic_category());
    return;
  }
  socket.assign(protocol, fd, error);
  // This also lets a listener take a port that an outgoing connection happens to be using.
  if (!error) socket.set_option(asio::socket_base::reuse_address(true), error);
}

void close(Socket& socket) {
  std::error_code ignored;
  socket.close(ignored);
}

// Opens `socket` for a numeric address.
tcp::endpoint open(Socket& socket, const std::string& ip, std::uint16_t port, std::error_code& error) {
  const tcp::endpoint endpoint(asio::ip::make_address(ip, error), port);
  if (!error) open(socket, endpoint.protocol(), error);
  return endpoint;
}

// Binds `socket` to the first of `ips` that this machine has.
std::error_code bind(Socket& socket, const std::vector<std::string>& ips, std::uint16_t port) {
  std::error_code error = asio::error::host_not_found;
  for (const std::string& ip : ips) {
    close(socket);
    const tcp::endpoint endpoint = open(socket, ip, port, error);
    if (!error && ip == "::") socket.set_option(asio::ip::v6_only(false), error);
    if (!error) socket.bind(endpoint, error);
    if (!error || error == asio::error::address_in_use) break;
  }
  return error;
}

bool any_is_here(const std::vector<std::string>& ips) {
  asio::io_context context;
  Socket socket(context);
  return !net::bind(socket, ips, 0);
}

struct Whereabouts {
  std::vector<Address> here;
  std::string failure;
};

// Looks all names up at once, until `deadline` or until a little after one is found on this machine.
Whereabouts locate(const std::vector<Address>& addresses, Clock::time_point deadline) {
  std::mutex mutex;
  std::condition_variable answered;
  std::deque<std::pair<Address, Lookup::Answer>> answers;
  std::list<Lookup> lookups;
  for (const Address& address : addresses) {
    lookups.emplace_back(address.host, [&](const Lookup::Answer& answer) {
      const std::scoped_lock lock(mutex);
      answers.emplace_back(address, answer);
      answered.notify_one();
    });
  }
  Whereabouts found;
  std::unique_lock lock(mutex);
  for (std::size_t next = 0; next < addresses.size(); ++next) {
    if (!answered.wait_until(lock, deadline, [&] { return next < answers.size(); })) break;
    const auto& [address, answer] = answers[next];
    if (!answer.failure.empty()) {
      found.failure = answer.failure;
    } else if (any_is_here(answer.addresses)) {
      found.here.push_back(address);
      deadline = std::min(deadline, Clock::now() + local_name_patience);
    }
  }
  return found;
}

// Whether a name stands for the whole machine. Only `localhost` and numeric addresses may go without a key,
// and neither does.
bool means_every_interface(const Address& address, const std::vector<std::string>& ips,
                           std::vector<Address> peers) {
  const auto is_stand_in = [](const std::string& ip) {
    return ip == "127.0.1.1" || ip == "127.0.0.1" || ip == "::1";
  };
  const auto says = [&](const char* word) { return address.host.find(word) != std::string::npos; };
  const bool numeric = ::inet_addr(address.host.c_str()) != INADDR_NONE || says(":");
  if (numeric || says("localhost") || says("loopback") || std::ranges::none_of(ips, is_stand_in))
    return false;
  std::erase_if(peers, [&](const Address& peer) { return peer == address || peer.port != address.port; });
  // A peer that is another name for the same address is this very listener.
  return std::ranges::all_of(locate(peers, Clock::now() + local_name_patience).here,
                             [&](const Address& peer) { return Lookup::now(peer.host).addresses == ips; });
}

}  // namespace

Listener Listener::bind(const Address& address, const std::vector<Address>& peers) {
  auto [ips, failure] = Lookup::now(address.host);
  if (!failure.empty()) throw UsageError("cannot listen on " + address.text() + ": " + failure);
  if (means_every_interface(address, ips, peers)) ips = {"::", "0.0.0.0"};
  asio::io_context context;
  Socket socket(context);
  std::error_code error = net::bind(socket, ips, address.port);
  if (!error && ::listen(socket.native_handle(), SOMAXCONN) != 0)
    error.assign(errno, std::generic_category());
  if (error) throw UsageError("cannot listen on " + address.text() + ": " + error.message());
  Address bound{.host = address.host, .port = socket.local_endpoint().port()};
  return {.socket = Descriptor(socket.release()), .address = std::move(bound)};
}

std::vector<Address> on_this_machine(const std::vector<Address>& addresses) {
  Whereabouts found = locate(addresses, Clock::time_point::max());
  if (found.here.empty() && !found.failure.empty())
    throw UsageError("cannot tell which of the peers is this host, since " + found.failure);
  std::ranges::sort(found.here);
  return found.here;
}

class Stream::State : public std::enable_shared_from_this<State> {
 public:
  State(Loop& loop, Descriptor socket, Events events)
      : loop_(loop), socket_(loop.engine().context, tcp::v4(), socket.release()), events_(std::move(events)) {
    socket_.non_blocking(true);
    std::error_code not_tcp;
    socket_.set_option(tcp::no_delay(true), not_tcp);
  }

  void read() {
    socket_.async_read_some(asio::buffer(input_.data(), input_.size()),
                            [self = shared_from_this()](const std::error_code& error, std::size_t size) {
                              const Loop::Turn turn(self->loop_);
                              if (self->socket_.is_open()) self->on_read(error, size);
                            });
  }

  void write(Buffer& bytes) {
    if (shut_) bytes.clear();
    const bool was_idle = queue_.empty();
    const std::size_t sent = was_idle ? write_some(bytes) : 0;
    if (sent < bytes.size()) {
      queued_ += bytes.size() - sent;
      if (!was_idle && bytes.size() + queue_.back().size() <= small_write) {
        queue_.back().insert(queue_.back().end(), bytes.begin(), bytes.end());
      } else {
        queue_.push_back(std::exchange(bytes, {}));
      }
      if (was_idle) {
        front_sent_ = sent;
        await_room();
      }
    }
    bytes.clear();
  }

  void finish() {
    finishing_ = true;
    std::error_code ignored;
    shut_ = queue_.empty();
    if (shut_) socket_.shutdown(Socket::shutdown_send, ignored);
  }

  std::size_t queued() const { return queued_; }
  Socket& socket() { return socket_; }

 private:
  void on_read(const std::error_code& error, std::size_t size) {
    if (error) {
      close(socket_);
      events_.closed(error == asio::error::eof ? "it closed the connection" : error.message());
      return;
    }
    events_.received(View(input_).first(size));
    loop_.run_deferred();  // Replies go out before the next read, which is a system call that rarely finds
                           // data.
    if (size == input_.size() && size < largest_read_size) input_.resize(2 * size);
    if (socket_.is_open()) read();
  }

  // A broken socket swallows everything. The read side reports the failure, after what had already arrived.
  std::size_t write_some(View bytes) {
    if (bytes.empty()) return 0;
    std::error_code error;
    const std::size_t sent = socket_.write_some(asio::buffer(bytes.data(), bytes.size()), error);
    if (!error || error == asio::error::would_block) return sent;
    socket_.shutdown(Socket::shutdown_both, error);
    return bytes.size();
  }

  void await_room() {
    socket_.async_wait(Socket::wait_write, [self = shared_from_this()](const std::error_code& /*error*/) {
      const Loop::Turn turn(self->loop_);
      if (self->socket_.is_open()) self->on_room();
    });
  }

  void on_room() {
    while (!queue_.empty()) {
      const std::size_t sent = write_some(View(queue_.front()).subspan(front_sent_));
      queued_ -= sent;
      front_sent_ += sent;
      if (front_sent_ < queue_.front().size()) {
        await_room();
        return;
      }
      queue_.pop_front();
      front_sent_ = 0;
    }
    if (finishing_) finish();
    if (events_.drained) events_.drained();
  }

  Loop& loop_;
  Socket socket_;
  Events events_;
  Buffer input_ = Buffer(first_read_size);
  std::deque<Buffer> queue_;
  std::size_t front_sent_ = 0;
  std::size_t queued_ = 0;
  bool finishing_ = false;
  bool shut_ = false;
};

Stream::Stream(Loop& loop, Descriptor socket, Events events)
    : state_(std::make_shared<State>(loop, std::move(socket), std::move(events))) {
  state_->read();
}

Stream::~Stream() { close(state_->socket()); }
void Stream::write(Buffer& bytes) { state_->write(bytes); }
std::size_t Stream::queued() const { return state_->queued(); }
void Stream::finish() { state_->finish(); }

std::string Stream::remote_host() const {
  std::error_code error;
  const tcp::endpoint endpoint = state_->socket().remote_endpoint(error);
  if (error) return "an unknown host";
  const asio::ip::address ip = endpoint.address();
  const bool mapped = ip.is_v6() && ip.to_v6().is_v4_mapped();
  return mapped ? asio::ip::make_address_v4(asio::ip::v4_mapped, ip.to_v6()).to_string() : ip.to_string();
}

class Acceptor::State : public std::enable_shared_from_this<State> {
 public:
  State(Loop& loop, Descriptor listening, std::function<void(Descriptor)> accepted, Troubled troubled)
      : loop_(loop),
        socket_(loop.engine().context, tcp::v4(), listening.release()),
        accepted_(std::move(accepted)),
        troubled_(std::move(troubled)),
        retry_(loop, [this] { await_connection(); }) {
    socket_.non_blocking(true);
  }

  void await_connection() {
    socket_.async_wait(Socket::wait_read, [self = shared_from_this()](const std::error_code& /*error*/) {
      const Loop::Turn turn(self->loop_);
      if (self->socket_.is_open()) self->accept();
    });
  }

  void stop() {
    retry_.cancel();
    close(socket_);
  }

 private:
  void accept() {
    Descriptor connection(::accept4(socket_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!connection && errno != EAGAIN && errno != ECONNABORTED) {
      const std::string why = "cannot accept connections: " + error_text();
      retry_.start(accept_retry);  // Out of descriptors or memory: asking again at once would only spin.
      if (!troubled_ || Clock::now() < next_complaint_) return;
      next_complaint_ = Clock::now() + complaint_interval;
      troubled_(why);
      return;
    }
    await_connection();
    if (connection) accepted_(std::move(connection));
  }

  Loop& loop_;
  Socket socket_;
  std::function<void(Descriptor)> accepted_;
  Troubled troubled_;
  Clock::time_point next_complaint_;
  Timer retry_;
};

Acceptor::Acceptor(Loop& loop, Descriptor listening, std::function<void(Descriptor)> accepted,
                   Troubled troubled)
    : state_(std::make_shared<State>(loop, std::move(listening), std::move(accepted), std::move(troubled))) {
  state_->await_connection();
}

Acceptor::~Acceptor() { state_->stop(); }

class Dial::State : public std::enable_shared_from_this<State> {
 public:
  State(Loop& loop, Address address, Done done)
      : loop_(loop),
        address_(std::move(address)),
        done_(std::move(done)),
        next_(loop, [this] { shared_from_this()->connect_next(); }) {}

  void start() {
    lookup_.emplace(address_.host, [&loop = loop_, weak = weak_from_this()](const Lookup::Answer& answer) {
      loop.post([weak, answer] {
        if (const auto self = weak.lock(); self && self->lookup_) self->on_answer(answer);
      });
    });
  }

  void stop() {
    lookup_.reset();
    next_.cancel();
    for (Socket& socket : sockets_) close(socket);
  }

  bool resolved() const { return !lookup_; }

  std::string trouble() const {
    if (lookup_) return Lookup::failure(address_.host, "no answer from the name server");
    return failure_.empty() ? "no answer" : failure_;
  }

 private:
  void on_answer(const Lookup::Answer& answer) {
    lookup_.reset();
    untried_.assign(answer.addresses.begin(), answer.addresses.end());
    failure_ = answer.failure;
    connect_next();
  }

  void connect_next() {
    next_.cancel();
    while (!untried_.empty()) {
      std::error_code error;
      Socket& socket = sockets_.emplace_back(loop_.engine().context);
      const tcp::endpoint endpoint = open(socket, untried_.front(), address_.port, error);
      untried_.pop_front();
      if (error) {
        failure_ = error.message();
        close(socket);
        continue;
      }
      socket.async_connect(endpoint, [self = shared_from_this(), &socket](const std::error_code& outcome) {
        const Loop::Turn turn(self->loop_);
        if (socket.is_open()) self->on_connect(socket, outcome);
      });
      if (!untried_.empty()) next_.start(next_address_delay);
      return;
    }
    if (std::ranges::none_of(sockets_, [](const Socket& socket) { return socket.is_open(); }))
      done_({}, failure_);
  }

  void on_connect(Socket& socket, const std::error_code& error) {
    if (error) {
      failure_ = error.message();
      close(socket);
      return connect_next();
    }
    Descriptor connected(socket.release());
    stop();
    done_(std::move(connected), {});
  }

  Loop& loop_;
  Address address_;
  Done done_;
  std::optional<Lookup> lookup_;
  std::deque<std::string> untried_;
  std::list<Socket> sockets_;
  std::string failure_;
  Timer next_;
};

Dial::Dial(Loop& loop, const Address& address, Done done)
    : state_(std::make_shared<State>(loop, address, std::move(done))) {
  state_->start();
}

Dial::~Dial() { state_->stop(); }
bool Dial::resolved() const { return state_->resolved(); }
std::string Dial::trouble() const { return state_->trouble(); }

}  // namespace tacet::net
