#pragma once

#include <utility>

#include "tacet/protocol/lease/messages.hpp"
#include "tacet/protocol/lease/types.hpp"

namespace tacet::lease {

// What the parts of the machine know during one step, and where they put its effects.
struct Context {
  const Config& config;
  Time now;
  // The members that can be reached, this agent included if it is one.
  MemberSet links;
  Out& out;

  template <class Kind>
  void send(Peer to, Kind&& message) const {
    if (to == nobody || (to < config.members && (links & only(to)) == 0)) return;
    out.send(to, std::forward<Kind>(message));
  }

  void send_to_each(MemberSet members, const auto& message) const {
    for (MemberSet left = members & links; left != 0; left = rest_of(left)) out.send(first_of(left), message);
  }
};

}  // namespace tacet::lease
