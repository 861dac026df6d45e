#pragma once

#include <utility>

#include "tacet/protocol/lease/messages.hpp"
#include "tacet/protocol/lease/types.hpp"

namespace tacet::lease {

// What the parts of the machine know during one call, and where they put their effects.
struct Turn {
  const Config& config;
  Time now;
  // The members that can be reached, this agent included if it is one.
  MemberSet links;
  Effects& out;

  void send(Peer to, Message message) const {
    if (to == nobody || (to < config.members && (links & only(to)) == 0)) return;
    out.sends.push_back({to, std::move(message)});
  }

  void send_to_each(MemberSet members, const Message& message) const {
    for (Peer member = 0; member < config.members; ++member) {
      if ((members & links & only(member)) != 0) out.sends.push_back({member, message});
    }
  }
};

}  // namespace tacet::lease
