#include "tacet/net/socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <asio/ip/tcp.hpp>
#include <deque>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/net/engine.hpp"

namespace tacet::net {
namespace {

using asio::ip::tcp;
// Reading, writing and waiting are the same calls on a Unix socket, so this one type serves both kinds.
using Socket = asio::basic_stream_socket<tcp, Loop::Engine::Executor>;
using Resolver = asio::ip::basic_resolver<tcp, Loop::Engine::Executor>;

// A link's input buffer starts small, since a rank may have hundreds, and grows while reads fill it.
constexpr std::size_t first_read_size = 2048;
constexpr std::size_t largest_read_size = std::size_t{256} << 10U;
constexpr std::size_t small_write = std::size_t{64} << 10U;
constexpr std::chrono::milliseconds accept_retry{100};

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

// Binds `socket` to the first of the host's addresses that this machine has.
std::error_code bind(Socket& socket, const Address& address) {
  std::error_code error;
  for (const auto& entry :
       Resolver(socket.get_executor())
           .resolve(address.host, std::to_string(address.port), Resolver::numeric_service, error)) {
    close(socket);
    open(socket, entry.endpoint().protocol(), error);
    if (!error) socket.bind(entry.endpoint(), error);
    if (!error || error == asio::error::address_in_use) break;
  }
  return error;
}

}  // namespace

Listener Listener::bind(const Address& address) {
  asio::io_context context;
  Socket socket(context);
  std::error_code error = net::bind(socket, address);
  if (!error && ::listen(socket.native_handle(), SOMAXCONN) != 0)
    error.assign(errno, std::generic_category());
  if (error) throw UsageError("cannot listen on " + address.text() + ": " + error.message());
  Address bound{.host = address.host, .port = socket.local_endpoint().port()};
  return {.socket = Descriptor(socket.release()), .address = std::move(bound)};
}

bool is_this_machine(const std::string& host) {
  asio::io_context context;
  Socket socket(context);
  return !bind(socket, {.host = host, .port = 0});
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
  return error ? "an unknown host" : endpoint.address().to_string();
}

class Acceptor::State : public std::enable_shared_from_this<State> {
 public:
  State(Loop& loop, Descriptor listening, std::function<void(Descriptor)> accepted)
      : loop_(loop),
        socket_(loop.engine().context, tcp::v4(), listening.release()),
        accepted_(std::move(accepted)),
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
      retry_.start(accept_retry);  // Out of descriptors or memory: asking again at once would only spin.
      return;
    }
    await_connection();
    if (connection) accepted_(std::move(connection));
  }

  Loop& loop_;
  Socket socket_;
  std::function<void(Descriptor)> accepted_;
  Timer retry_;
};

Acceptor::Acceptor(Loop& loop, Descriptor listening, std::function<void(Descriptor)> accepted)
    : state_(std::make_shared<State>(loop, std::move(listening), std::move(accepted))) {
  state_->await_connection();
}

Acceptor::~Acceptor() { state_->stop(); }

class Dial::State : public std::enable_shared_from_this<State> {
 public:
  State(Loop& loop, Done done)
      : loop_(loop),
        resolver_(loop.engine().context),
        socket_(loop.engine().context),
        done_(std::move(done)) {}

  void start(const Address& address) {
    std::error_code not_numeric;
    const asio::ip::address numeric = asio::ip::make_address(address.host, not_numeric);
    if (!not_numeric) {
      // Asio starts a thread for the first look-up, which a numeric address can do without.
      endpoints_.emplace_back(numeric, address.port);
      loop_.post([self = shared_from_this()] { self->connect_next({}); });
      return;
    }
    resolver_.async_resolve(address.host, std::to_string(address.port), Resolver::numeric_service,
                            [self = shared_from_this()](const std::error_code& error, const auto& results) {
                              const Loop::Turn turn(self->loop_);
                              self->endpoints_.assign(results.begin(), results.end());
                              self->connect_next(error);
                            });
  }

  void abandon() {
    abandoned_ = true;
    resolver_.cancel();
    close(socket_);
  }

  bool resolved() const { return resolved_; }

 private:
  void connect_next(std::error_code failure) {
    if (abandoned_) return;
    resolved_ = true;
    while (!endpoints_.empty()) {
      const tcp::endpoint endpoint = endpoints_.front();
      endpoints_.pop_front();
      close(socket_);
      open(socket_, endpoint.protocol(), failure);
      if (failure) continue;
      socket_.async_connect(endpoint, [self = shared_from_this()](const std::error_code& error) {
        const Loop::Turn turn(self->loop_);
        self->on_connect(error);
      });
      return;
    }
    done_({}, failure.message());
  }

  void on_connect(const std::error_code& error) {
    if (error) {
      connect_next(error);
    } else if (!abandoned_) {
      done_(Descriptor(socket_.release()), {});
    }
  }

  Loop& loop_;
  Resolver resolver_;
  Socket socket_;
  Done done_;
  std::deque<tcp::endpoint> endpoints_;
  bool resolved_ = false;
  bool abandoned_ = false;
};

Dial::Dial(Loop& loop, const Address& address, Done done)
    : state_(std::make_shared<State>(loop, std::move(done))) {
  state_->start(address);
}

Dial::~Dial() { state_->abandon(); }
bool Dial::resolved() const { return state_->resolved(); }

}  // namespace tacet::net
