#pragma once

// What the program under the detector may do, and what the real machine then does.

#include "tacet/check/model.hpp"
#include "tacet/problem/phases/world.hpp"
#include "tacet/protocol/termination/phases.hpp"

namespace tacet::check::phases {

struct Rules {
  termination::Phases::Setup setup;
  std::uint32_t phases = 0;
  std::uint32_t basic = 0;
  std::uint32_t holds = 0;
  std::uint32_t workers = 0;
  bool one_tag = false;

  termination::Phases machine_for(NodeId node) const {
    termination::Phases::Setup own = setup;
    own.self = node;
    return termination::Phases(std::move(own));
  }
};

// As Model::events().
std::vector<std::string> events();

// Adds, and judges, every move of the node `self`.
void add_moves(const Rules& rules, const World& world, NodeId self, Moves& moves);

}  // namespace tacet::check::phases
