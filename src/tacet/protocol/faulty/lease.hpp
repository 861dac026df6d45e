#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tacet/protocol/lease/guards.hpp"

namespace tacet::faulty {

struct LeaseVariant {
  std::string_view name;
  std::string_view summary;
  const lease::Guards* guards;
  // The same for members whose identities, disks and clocks can all be trusted.
  const lease::Guards* basic_guards;
  // The checker's settings that strike with the faults that its missing guard is for.
  std::vector<std::pair<std::string_view, std::string_view>> exposed_by;
};

// `leased-majority` itself, and then one variant for each guard taken out.
std::span<const LeaseVariant> lease_variants();

}  // namespace tacet::faulty
