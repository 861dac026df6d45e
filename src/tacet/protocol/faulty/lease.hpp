#pragma once

#include <span>
#include <string_view>

#include "tacet/protocol/lease/guards.hpp"

namespace tacet::faulty {

struct LeaseVariant {
  std::string_view name;
  std::string_view summary;
  const lease::Guards* guards;
};

// `leased-majority` itself, and then one variant for each guard taken out.
std::span<const LeaseVariant> lease_variants();

}  // namespace tacet::faulty
