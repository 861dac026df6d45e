#pragma once

// What the nodes' own transitions, which are few, show about the global states, which are many.

#include <functional>

#include "tacet/check/space.hpp"

namespace tacet::check {

// Whether the transitions met so far could form a cycle of global states. False is certain. Where the network
// is `lossy`, a message need not be used up by a transition.
bool may_cycle(const Space& space, bool lossy);

// What a node does with a message, or null if it cannot take it in that state.
using Delivery = std::function<const Transition*(const Local&, const Envelope&)>;

// Whether each message that a node ignores in one state is ignored in every state that the node was seen to
// reach from there. If so, it cannot matter when such a message arrives. False, too, once may_go_on() is.
bool ignores_for_good(Space& space, const Delivery& delivery, const std::function<bool()>& may_go_on);

}  // namespace tacet::check
