#include "tacet/net/session.hpp"

#include <algorithm>
#include <utility>

#include "tacet/base/detail/wire.hpp"
#include "tacet/base/error.hpp"

namespace tacet::net {
namespace {

enum Kind : std::uint8_t { hello = 1, refusal, confirmation, data, ping_frame, pong_frame };

constexpr std::uint32_t link_version = 1;

// All that a stranger can make us buffer.
constexpr std::size_t largest_hello = std::size_t{16} << 10U;

// A payload of a whole TLS record or more gains nothing from being gathered with its neighbours.
constexpr std::size_t large_payload = std::size_t{16} << 10U;

}  // namespace

Session::Session(Side side, const TlsContext* tls, const Hello& hello, std::size_t max_frame,
                 std::size_t attempt)
    : side_(side),
      hello_(&hello),
      max_frame_(max_frame),
      tls_(tls != nullptr ? std::make_unique<Tls>(*tls, side, attempt) : nullptr),
      reader_(largest_hello) {
  if (side == Side::listener) return;
  View nothing;
  if (tls_) tls_->open(nothing, wire_);
  say_hello();
}

std::optional<Session::Event> Session::next(View& input) {
  ensure(stage_ != Stage::greeted, "a greeting is accepted or refused");
  if (std::exchange(announce_up_, false)) return Event{.kind = Event::Kind::up};
  while (const std::optional<Frame> frame = next_frame(input)) {
    if (std::optional<Event> event = on_frame(*frame)) return event;
  }
  return std::nullopt;
}

std::optional<Frame> Session::next_frame(View& input) {
  if (!tls_) {
    constexpr std::byte tls_handshake{22};
    constexpr std::byte tls_major{3};
    if (stage_ == Stage::awaiting_hello && input.size() > 3 && input[0] == tls_handshake &&
        input[1] == tls_major && input[2] != std::byte{0}) {
      throw PeerError("it speaks TLS, and this end has no key file");
    }
    return reader_.next(input);
  }
  do {
    if (std::optional<Frame> frame = reader_.next(opened_)) return frame;
    opened_ = tls_->open(input, wire_);
  } while (!opened_.empty());
  return std::nullopt;
}

std::optional<Session::Event> Session::on_frame(Frame frame) {
  if (stage_ == Stage::up) {
    if (frame.kind == data) return Event{.kind = Event::Kind::data, .payload = frame.payload};
    if (frame.kind == pong_frame) {
      return Event{.kind = Event::Kind::pong, .stamp = wire::from_bytes<std::uint64_t>(frame.payload)};
    }
    if (frame.kind == ping_frame) {
      put(pong_frame, wire::to_bytes(wire::from_bytes<std::uint64_t>(frame.payload)));
      return std::nullopt;
    }
  } else if (frame.kind == refusal) {
    throw PeerError("it refused us: " + wire::from_bytes<std::string>(frame.payload));
  } else if (stage_ == Stage::awaiting_hello && frame.kind == hello) {
    return on_hello(frame.payload);
  } else if (stage_ == Stage::awaiting_confirmation && frame.kind == confirmation) {
    stage_ = Stage::up;
    reader_.set_limit(max_frame_);
    return Event{.kind = Event::Kind::up};
  }
  throw BadMessage("it does not speak tacet's protocol");
}

Session::Event Session::on_hello(View payload) {
  wire::Reader in(payload);
  if (const std::uint64_t version = in.number(); version != link_version) {
    refuse("link version " + std::to_string(version) + " cannot talk to version " +
           std::to_string(link_version));
  }
  peer_ = wire::from_bytes<Hello>(in.rest());
  // Both ends show this text, so it must not say "we" and "they".
  const auto differ = [&](const std::string& what) {
    refuse(peer_.name + " and " + hello_->name + " differ: " + what);
  };
  if (peer_.terms != hello_->terms) differ("'" + peer_.terms + "' against '" + hello_->terms + "'");
  if (peer_.member_list != hello_->member_list) differ("their lists of peers are not the same");
  stage_ = Stage::greeted;
  return {.kind = Event::Kind::greeted};
}

void Session::accept() {
  ensure(stage_ == Stage::greeted, "only a greeting is accepted");
  if (side_ == Side::listener) {
    say_hello();
    stage_ = Stage::awaiting_confirmation;
    return;
  }
  put(confirmation, {});
  stage_ = Stage::up;
  reader_.set_limit(max_frame_);
  announce_up_ = true;
}

void Session::refuse(const std::string& reason) {
  put(refusal, wire::to_bytes(reason.substr(0, largest_hello / 2)));
  throw PeerError(reason);
}

void Session::say_hello() {
  Buffer payload = wire::to_bytes(link_version);
  wire::encode(payload, *hello_);
  put(hello, payload);
}

void Session::send(View payload) {
  ensure(is_up(), "data follows the handshake");
  ensure(payload.size() <= max_frame_, "a frame is within the limit that its receiver enforces");
  put(data, payload);
}

void Session::ping(std::uint64_t stamp) { put(ping_frame, wire::to_bytes(stamp)); }

void Session::put(std::uint8_t kind, View payload) {
  if (!tls_ || payload.size() < large_payload) {
    append_frame(tls_ ? text_ : wire_, {.kind = kind, .payload = payload});
    return;
  }
  append_header(text_, kind, payload.size());
  seal_text();
  tls_->seal(payload, wire_);
}

void Session::seal_text() {
  if (text_.empty() || !tls_->established()) return;
  tls_->seal(text_, wire_);
  text_.clear();
}

Buffer& Session::output() {
  seal_text();
  return wire_;
}

}  // namespace tacet::net
