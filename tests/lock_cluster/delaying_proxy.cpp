#include "lock_cluster/delaying_proxy.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>

#include <array>
#include <deque>
#include <list>
#include <vector>

#include "tacet/base/error.hpp"
#include "tacet/net/descriptor.hpp"

namespace tacet::lock::test {
namespace {

// `use` is bind or connect. The socket is closed if that fails.
net::Descriptor open_socket(const std::string& address, decltype(&::connect) use) {
  net::Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in place{.sin_family = AF_INET,
                          .sin_port = htons(std::stoi(address.substr(address.find(':') + 1))),
                          .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (use(socket.get(), reinterpret_cast<const sockaddr*>(&place), sizeof place) != 0) return {};
  return socket;
}

struct End {
  net::Descriptor socket;
  // What it has sent, and when that is due at the other end. No bytes stand for the end of the stream.
  std::deque<std::pair<Time, std::string>> sent{};
  bool ended = false;

  // False once the end of the stream is due.
  bool pass_to(const End& other, Span delay) {
    std::array<char, 16384> block{};
    const ssize_t size = ended ? 0 : ::recv(socket.get(), block.data(), block.size(), MSG_DONTWAIT);
    if (!ended && (size >= 0 || errno != EAGAIN)) {
      ended = size <= 0;
      sent.emplace_back(now() + delay, std::string(block.data(), ended ? 0 : size));
    }
    for (; !sent.empty() && sent.front().first <= now(); sent.pop_front()) {
      const std::string& bytes = sent.front().second;
      if (::send(other.socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) <= 0) return false;
    }
    return true;
  }
};

}  // namespace

DelayingProxy::DelayingProxy(const std::string& from, const std::string& to) {
  net::Descriptor bound = open_socket(from, ::bind);
  ensure(bound && ::listen(bound.get(), SOMAXCONN) == 0, "the proxy has its port");
  thread_ = std::jthread([this, to, listener = std::move(bound)](const std::stop_token& token) {
    for (std::list<std::array<End, 2>> pairs; !token.stop_requested();) {
      std::vector<pollfd> watched{{.fd = listener.get(), .events = POLLIN}};
      for (const auto& pair : pairs) {
        for (const End& end : pair)
          watched.push_back({.fd = end.ended ? -1 : end.socket.get(), .events = POLLIN});
      }
      await(watched, now() + (5 * millisecond));
      if (cut_.exchange(false)) pairs.clear();
      if (watched.front().revents != 0) {
        net::Descriptor near(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
        if (net::Descriptor far = open_socket(to, ::connect))
          pairs.push_back({End{std::move(near)}, End{std::move(far)}});
      }
      pairs.remove_if(
          [&](auto& pair) { return !pair[0].pass_to(pair[1], delay_) || !pair[1].pass_to(pair[0], delay_); });
    }
  });
}

}  // namespace tacet::lock::test
