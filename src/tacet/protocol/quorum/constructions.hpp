#pragma once

// Each construction gives quorums for `nodes` nodes or, where only some sizes exist, for the next size up.

#include "tacet/protocol/quorum/quorums.hpp"

namespace tacet::quorum {

Quorums billiard(NodeId nodes);
Quorums grid(NodeId nodes);
Quorums projective(NodeId nodes);
Quorums cyclic(NodeId nodes);
Quorums majority(NodeId nodes);

}  // namespace tacet::quorum
