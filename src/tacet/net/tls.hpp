#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "tacet/net/frame.hpp"
#include "tacet/net/key.hpp"

namespace tacet::net {

enum class Side : std::uint8_t { dialer, listener };

// What all TLS connections under one key file share.
class TlsContext {
 public:
  explicit TlsContext(const Key& key);

  std::size_t secrets() const;
  bool holds(const std::string& id) const;

 private:
  friend class Tls;
  struct State;
  std::shared_ptr<State> state_;
};

// One end of a TLS 1.3 connection, from bytes to bytes, with no I/O. The key is an external pre-shared key
// (RFC 8446, 2.2), which proves both ends to each other; an X25519 exchange adds forward secrecy.
//
// OpenSSL offers one such key in a handshake, so a dialer that has several tries them newest first, in a
// connection each. Its identity lists their ids, starting with the one in use.
class Tls {
 public:
  // Each direction takes new traffic keys after this many records. RFC 8446, 5.5, allows AES-GCM 2^24.5, and
  // OpenSSL leaves the counting to its caller.
  static constexpr std::size_t records_per_key = std::size_t{1} << 16U;

  // `attempt` is how many of its secrets a dialer has tried already.
  Tls(const TlsContext& context, Side side, std::size_t attempt = 0);
  Tls(const Tls&) = delete;
  Tls& operator=(const Tls&) = delete;
  Tls(Tls&&) = delete;
  Tls& operator=(Tls&&) = delete;
  ~Tls();

  bool established() const;

  // The id of the secret in use, once it is known.
  const std::string& secret_id() const;

  // Whether a listener lacks the secret that was tried, but has another of the dialer's.
  bool expects_another_attempt() const;

  // Consumes `input` until a record opens, and returns its text, which is valid until this thread's next
  // call. Returns nothing once `input` is used up. Handshake replies go to `wire`, and the dialer starts the
  // handshake with an empty `input`. Throws PeerError.
  View open(View& input, Buffer& wire);

  // Appends `text`, encrypted, to `wire`. Needs established().
  void seal(View text, Buffer& wire);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tacet::net
