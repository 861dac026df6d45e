#pragma once

#include "tacet/protocol/quorum/quorums.hpp"

namespace tacet::faulty {

// The sound kinds, and then `billiard-trimmed`.
std::span<const quorum::Kind> quorum_kinds();

}  // namespace tacet::faulty
