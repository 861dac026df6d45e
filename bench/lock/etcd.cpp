// etcd's lock service. It speaks just enough gRPC for one call at a time, so that no client library's cost is
// charged to etcd.

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <array>

#include "lock.hpp"

namespace tacet::bench {
namespace {

// HTTP/2 (RFC 9113).
enum FrameType : std::uint8_t {
  data = 0,
  headers = 1,
  settings = 4,
  ping = 6,
  go_away = 7,
  window_update = 8
};
constexpr int end_stream = 1;
constexpr int acknowledge = 1;
constexpr int end_headers = 4;
constexpr std::size_t frame_head = 9;
constexpr std::size_t grpc_head = 5;

std::string byte(std::size_t value) { return {static_cast<char>(value)}; }

std::string big_endian(std::size_t value) {
  return byte(value >> 24U) + byte(value >> 16U) + byte(value >> 8U) + byte(value);
}

std::string frame(int type, int flags, std::uint32_t stream, const std::string& payload) {
  return big_endian(payload.size()).substr(1) + byte(type) + byte(flags) + big_endian(stream) + payload;
}

std::string header(const std::string& name, const std::string& value) {
  return byte(0) + byte(name.size()) + name + byte(value.size()) + value;
}

// Protocol buffers.
std::string short_field(unsigned number, const std::string& value) {
  return byte(number << 3U | 2U) + byte(value.size()) + value;
}

std::string number_field(unsigned number, std::uint64_t value) {
  std::string encoded = byte(number << 3U);
  for (; value > 127; value >>= 7U) encoded += byte(value | 128U);
  return encoded + byte(value);
}

class EtcdLock final : public Lock {
 public:
  explicit EtcdLock(const Target& target)
      : name_(target.name), lease_(number_field(2, (std::hash<std::string>()(name_) >> 2U) + target.client)) {
    const sockaddr_in address{AF_INET, htons(23201 + target.member), {htonl(INADDR_LOOPBACK)}, {}};
    const int on = 1;
    ::setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    require(::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
            "cannot connect to etcd");
    send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(settings, 0, 0, "") +
         frame(window_update, 0, 0, big_endian(1U << 30U)));
    call("/etcdserverpb.Lease/LeaseGrant", number_field(1, 60) + lease_);  // Longer than a run.
  }
  ~EtcdLock() override { ::close(socket_); }

  void lock() override {
    const std::string reply = call("/v3lockpb.Lock/Lock", short_field(1, name_) + lease_);
    key_ = reply.substr(2 + static_cast<std::uint8_t>(reply[1]) + 2);  // It follows the response header.
  }

  void unlock() override { call("/v3lockpb.Lock/Unlock", short_field(1, key_)); }

 private:
  void send(const std::string& bytes) const {
    if (::write(socket_, bytes.data(), bytes.size()) != std::ssize(bytes))
      throw std::runtime_error("cannot write to etcd");
  }

  std::string take(std::size_t size) {
    for (std::array<char, 4096> buffer; received_.size() < size;) {
      const ssize_t count = ::read(socket_, buffer.data(), buffer.size());
      if (count <= 0) throw std::runtime_error("cannot read from etcd");
      received_.append(buffer.data(), count);
    }
    std::string taken = received_.substr(0, size);
    received_.erase(0, size);
    return taken;
  }

  std::string call(const std::string& path, const std::string& message) {
    const std::string head = header(":method", "POST") + header(":scheme", "http") + header(":path", path) +
                             header(":authority", "127.0.0.1") + header("content-type", "application/grpc") +
                             header("te", "trailers");
    send(frame(headers, end_headers, stream_, head) +
         frame(data, end_stream, stream_, byte(0) + big_endian(message.size()) + message));
    stream_ += 2;
    for (std::string body;;) {
      const std::string start = take(frame_head);
      const auto at = [&](std::size_t index) { return static_cast<std::uint8_t>(start[index]); };
      const std::string payload = take(at(0) << 16U | at(1) << 8U | at(2));
      const int type = at(3);
      const int flags = at(4);
      if (type == data) body += payload;
      if ((type == settings || type == ping) && (flags & acknowledge) == 0) {
        send(frame(type, acknowledge, 0, type == ping ? payload : ""));
      }
      if (type == go_away || (type == headers && (flags & end_stream) != 0)) {
        if (body.size() < grpc_head) throw std::runtime_error("etcd refused " + path);
        return body.substr(grpc_head);
      }
    }
  }

  std::string name_;
  std::string lease_;
  std::string key_;
  std::string received_;
  int socket_ = ::socket(AF_INET, SOCK_STREAM, 0);
  std::uint32_t stream_ = 1;
};

}  // namespace

std::unique_ptr<Lock> etcd_lock(const Target& target) { return std::make_unique<EtcdLock>(target); }

}  // namespace tacet::bench
