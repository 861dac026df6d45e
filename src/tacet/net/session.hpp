#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "tacet/base/fields.hpp"
#include "tacet/net/frame.hpp"
#include "tacet/net/tls.hpp"

namespace tacet::net {

// How one end introduces itself.
struct Hello {
  std::string terms;
  std::uint64_t member_list = 0;        // A digest.
  std::optional<std::uint32_t> member;  // None for a guest.
  std::string name;
  TACET_FIELDS(terms, member_list, member, name);
};

// Everything that passes over one connection, from bytes to bytes, with no I/O and no clock.
//
// After TLS, if any, the dialer says hello, the listener answers with its own, and the dialer confirms. The
// third step keeps a listener from taking up a connection that its dialer gave up on long ago.
class Session {
 public:
  struct Event {
    enum class Kind : std::uint8_t {
      greeted,  // peer() is known, and agrees on the terms. The owner calls accept() or refuse().
      up,
      data,
      pong
    };
    Kind kind{};
    View payload;             // Of data. Valid until the next call.
    std::uint64_t stamp = 0;  // Of a pong: what ping() was given.
  };

  // `tls` may be null. `hello` must outlive the session. `attempt` is as for Tls.
  Session(Side side, const TlsContext* tls, const Hello& hello, std::size_t max_frame,
          std::size_t attempt = 0);

  // Consumes `input` up to the next event. Call it until there is none. Throws PeerError, after which the
  // session is over, though output() may hold an explanation for the peer.
  std::optional<Event> next(View& input);

  void accept();
  // Tells the peer why, and throws PeerError.
  [[noreturn]] void refuse(const std::string& reason);

  void send(View payload);
  void ping(std::uint64_t stamp);

  // The bytes to put on the wire. The caller empties it.
  Buffer& output();
  std::size_t unsent() const { return text_.size() + wire_.size(); }

  const Tls* tls() const { return tls_.get(); }
  const Hello& peer() const { return peer_; }
  bool has_heard_hello() const { return stage_ != Stage::awaiting_hello; }
  bool is_up() const { return stage_ == Stage::up; }

 private:
  enum class Stage : std::uint8_t { awaiting_hello, greeted, awaiting_confirmation, up };

  std::optional<Frame> next_frame(View& input);
  std::optional<Event> on_frame(Frame frame);
  Event on_hello(View payload);
  void say_hello();
  void put(std::uint8_t kind, View payload);
  void seal_text();

  Side side_;
  Stage stage_ = Stage::awaiting_hello;
  const Hello* hello_;
  Hello peer_;
  std::size_t max_frame_;
  std::unique_ptr<Tls> tls_;
  FrameReader reader_;
  View opened_;  // What is left of the latest TLS record.
  Buffer text_;  // Frames that wait to be sealed together.
  Buffer wire_;
  bool announce_up_ = false;
};

}  // namespace tacet::net
