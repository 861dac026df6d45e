#pragma once

#include <variant>

#include "tacet/lock/local/messages.hpp"
#include "tacet/protocol/lease/messages.hpp"

namespace tacet::lock {

// Raise it when a message below changes. The protocol's own have lease::wire_version.
inline constexpr int agent_version = 2;

// Besides the protocol, agents tell each other what `tacet status` shows. None of that can change a grant.
struct DiskNotice {
  // Empty if all is well again.
  std::string trouble;
  TACET_FIELDS(trouble);
};
struct ListingQuery {};
using BetweenAgents = std::variant<lease::Message, DiskNotice, ListingQuery, Listing>;

}  // namespace tacet::lock
