#pragma once

#include <vector>

#include "tacet/protocol/exclusion/implied_replies.hpp"
#include "tacet/protocol/exclusion/lamport.hpp"
#include "tacet/protocol/exclusion/maekawa.hpp"
#include "tacet/protocol/exclusion/ricart_agrawala.hpp"
#include "tacet/protocol/exclusion/roucairol_carvalho.hpp"
#include "tacet/protocol/exclusion/suzuki_kasami.hpp"

namespace tacet::exclusion {

// Calls visit(std::span<const Algorithm<M>>) for each machine M.
inline void for_each_machine(auto&& visit) {
  visit(RicartAgrawala::variants());
  visit(ImpliedReplies::variants());
  visit(RoucairolCarvalho::variants());
  visit(Maekawa::variants());
  visit(Lamport::variants());
  visit(SuzukiKasami::variants());
}

// Every variant of every machine.
inline std::vector<Info> catalogue() {
  std::vector<Info> infos;
  for_each_machine([&](auto variants) {
    for (const auto& variant : variants) infos.push_back(variant.info);
  });
  return infos;
}

}  // namespace tacet::exclusion
