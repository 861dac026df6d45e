#pragma once

#include "tacet/protocol/types.hpp"

namespace tacet::exclusion {

// A request's place in line: the lower stamp goes first, and the lower node breaks a tie.
struct Ticket {
  Stamp stamp;
  NodeId node = 0;
  TACET_FIELDS(stamp, node);

  auto operator<=>(const Ticket&) const = default;
};

}  // namespace tacet::exclusion
