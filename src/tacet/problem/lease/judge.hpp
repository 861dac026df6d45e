#pragma once

// What counts as a fault of the leased lock. The simulator and the checker both ask here.

#include <algorithm>
#include <array>

#include "tacet/protocol/lease/membership.hpp"

namespace tacet::lease {

// A client that has entered and not left.
struct Hold {
  NodeId host = 0;
  std::uint64_t client = 0;
  std::string name;
  Mode mode = Mode::exclusive;
  // It has been told that nobody else can enter before this.
  Time until = 0;
  // Its command has not ended or been killed, and is not frozen.
  bool running = false;
  // Its host's clock has stopped since the request that its lease rests on. Nothing can keep a rival out
  // then, and it is judged again only if it is renewed.
  bool stale = false;

  bool occupies(Time now) const { return !stale && (running || until > now); }
};

// Null if the two may coexist. Their times must be true ones.
inline const char* overlap(const Hold& one, const Hold& other, Time now) {
  if (!one.occupies(now) || !other.occupies(now) || !conflict(one.mode, other.mode) ||
      one.name != other.name) {
    return nullptr;
  }
  return std::min(one.until, other.until) > now ? "two clients hold the lock"
                                                : "a command runs on while another client holds the lock";
}

// What has become of a client.
struct News {
  // `held`: its command has started under a minimum hold. `renewed`: on a request sent while its clock ran.
  // `stopping`: its command is sent TERM. `stopped`: that was killed, or never started.
  enum class Kind : std::uint8_t { entered, busy, refused, adopted, held, renewed, lost, stopping, stopped };
  Kind kind = Kind::entered;
  std::uint64_t client = 0;
  Token token = 0;
  Mode mode = Mode::exclusive;
  // As Hold::stale.
  bool stale = false;
  // What is left of the minimum hold, if a voter's clock is fast.
  Span hold = 0;
};

// What the clients of one name have been promised.
struct History {
  // Of all, and of the exclusive.
  std::array<Token, 2> highest{};
  std::array<Time, 2> held_until{};

  // Null if all is well. The time is the true one, and the hold is in its units.
  const char* add(const News& news, Time now) {
    const std::size_t rivals = news.mode == Mode::exclusive ? 0 : 1;
    const auto raise = [&](auto& both, auto value) {
      for (std::size_t kind = 0; kind < 2 - rivals; ++kind) both[kind] = std::max(both[kind], value);
    };
    if (news.stale) return nullptr;
    if (news.kind == News::Kind::held) raise(held_until, now + news.hold);
    if (news.kind == News::Kind::renewed && news.token < highest[rivals])
      return "a holder is renewed after a rival has followed it";
    if (news.kind != News::Kind::entered) return nullptr;
    const bool in_order = news.token > highest[rivals];
    raise(highest, news.token);
    if (now < held_until[rivals]) return "a client enters during another's minimum hold";
    return in_order ? nullptr : "a fencing token is no higher than an earlier holder's";
  }
};

inline const char* fork(const Membership& one, const Membership& other) {
  const bool forked =
      one.formed() && one.cluster == other.cluster && one.version == other.version && one != other;
  return forked ? "two agents have different members under one version" : nullptr;
}

}  // namespace tacet::lease
