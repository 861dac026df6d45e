#pragma once

#include "tacet/protocol/exclusion/catalogue.hpp"

namespace tacet::faulty {

std::span<const exclusion::Algorithm<exclusion::Maekawa>> maekawa_1985();

// As exclusion::for_each_machine, and then the known-faulty algorithms.
inline void for_each_exclusion_machine(auto&& visit) {
  exclusion::for_each_machine(visit);
  visit(maekawa_1985());
}

}  // namespace tacet::faulty
