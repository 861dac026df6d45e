#include "tacet/lock/local/connection.hpp"

#include <sys/socket.h>

#include <array>

#include "tacet/lock/detail/errors.hpp"
#include "tacet/lock/local/socket_path.hpp"

namespace tacet::lock {

void Connection::flush() {
  if (unsent_.empty()) return;
  if (channel_.deliver) {
    channel_.deliver(unsent_);
    unsent_.clear();
    return;
  }
  // If the agent is gone, receive() will say so.
  const ssize_t sent =
      ::send(channel_.socket.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent > 0) unsent_.erase(unsent_.begin(), unsent_.begin() + sent);
}

bool Connection::receive(const std::function<void(FromAgent&)>& take) {
  std::array<std::byte, 16384> block;
  for (;;) {
    const ssize_t size = ::recv(channel_.socket.get(), block.data(), block.size(), MSG_DONTWAIT);
    if (size <= 0) return size < 0 && errno != ECONNRESET;
    net::View input = net::View(block).first(size);
    while (const std::optional<net::Frame> frame = reader_.next(input)) {
      auto message = read_message<FromAgent>(*frame);
      take(message);
    }
    if (size < std::ssize(block)) return true;
  }
}

pollfd Connection::interest() const {
  return {.fd = channel_.socket.get(),
          .events = static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT)};
}

namespace {

template <class Reply>
Reply ask(const std::string& socket, const auto& question, Span patience) {
  Connection connection({.socket = connect_to(socket)});
  connection.queue(question);
  connection.flush();
  std::optional<Reply> reply;
  const auto take = [&](FromAgent& message) {
    if (auto* const answer = std::get_if<Reply>(&message)) reply = std::move(*answer);
  };
  for (const Time deadline = now() + patience; now() < deadline && connection.receive(take) && !reply;) {
    std::array watched{connection.interest()};
    await(watched, deadline);
  }
  if (!reply) throw NoAgent("the agent at " + socket + " does not answer");
  return std::move(*reply);
}

}  // namespace

Status inspect(const std::string& socket) { return ask<Status>(socket, Inspect{}, 5 * second); }

Answer give_order(const std::string& socket, const Order& order) {
  return ask<Answer>(socket, order, longest_change + (5 * second));
}

}  // namespace tacet::lock
