#pragma once

#include <vector>

#include "tacet/check/family.hpp"

namespace tacet::check {

// `tacet check mutex --algorithm leased-majority`, and its known-faulty variants.
std::vector<Family> lease_families();

}  // namespace tacet::check
