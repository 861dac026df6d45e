#pragma once

#include "tacet/protocol/termination/contract.hpp"

namespace tacet::termination {

// Calls visit(std::span<const Algorithm<M>>) for each machine M: one line each, `visit(M::variants());`.
inline void for_each_machine([[maybe_unused]] auto&& visit) {}

}  // namespace tacet::termination
