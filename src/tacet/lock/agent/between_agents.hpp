#pragma once

#include <variant>

#include "tacet/lock/local/messages.hpp"
#include "tacet/protocol/lease/messages.hpp"

namespace tacet::lock {

// Raise it when a message below changes. The protocol's own have lease::wire_version.
inline constexpr int agent_version = 1;

// Besides the protocol, agents tell each other what `tacet status` shows. None of that can change a grant.
struct PhaseNotice {
  lease::Phase phase{};
  TACET_FIELDS(phase);
};
struct ListingQuery {};
using BetweenAgents = std::variant<lease::Message, PhaseNotice, ListingQuery, Listing>;

}  // namespace tacet::lock
