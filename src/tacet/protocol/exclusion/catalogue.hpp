#pragma once

#include "tacet/protocol/exclusion/lamport.hpp"
#include "tacet/protocol/exclusion/maekawa.hpp"
#include "tacet/protocol/exclusion/ricart_agrawala.hpp"
#include "tacet/protocol/exclusion/suzuki_kasami.hpp"

namespace tacet::exclusion {

// Calls visit(std::span<const Algorithm<M>>) for each machine M.
inline void for_each_machine(auto&& visit) {
  visit(RicartAgrawala::variants());
  visit(Maekawa::variants());
  visit(Lamport::variants());
  visit(SuzukiKasami::variants());
}

}  // namespace tacet::exclusion
