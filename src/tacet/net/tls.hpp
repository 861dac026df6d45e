#pragma once

#include <cstdint>
#include <memory>

#include "tacet/net/frame.hpp"
#include "tacet/net/key.hpp"

namespace tacet::net {

enum class Side : std::uint8_t { dialer, listener };

// What all TLS connections under one key share.
class TlsContext {
 public:
  explicit TlsContext(const Key& key);

 private:
  friend class Tls;
  struct State;
  std::shared_ptr<State> state_;
};

// One end of a TLS 1.3 connection, from bytes to bytes, with no I/O. The key is an external pre-shared key
// (RFC 8446, 2.2), which proves both ends to each other; an X25519 exchange adds forward secrecy.
class Tls {
 public:
  Tls(const TlsContext& context, Side side);
  Tls(const Tls&) = delete;
  Tls& operator=(const Tls&) = delete;
  Tls(Tls&&) = delete;
  Tls& operator=(Tls&&) = delete;
  ~Tls();

  bool established() const;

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
