#pragma once

// What counts as a fault of the leased lock. The simulator and the checker both ask here.

#include <algorithm>
#include <span>

#include "tacet/protocol/lease/types.hpp"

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

  bool occupies(Time now) const { return running || until > now; }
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

// The tokens of one name.
struct TokenOrder {
  Token highest = 0;
  Token highest_exclusive = 0;

  // Null if a client may enter with this token.
  const char* enter(Mode mode, Token token) {
    const bool in_order = token > (mode == Mode::exclusive ? highest : highest_exclusive);
    highest = std::max(highest, token);
    if (mode == Mode::exclusive) highest_exclusive = std::max(highest_exclusive, token);
    return in_order ? nullptr : "a fencing token is no higher than an earlier holder's";
  }
};

}  // namespace tacet::lease
