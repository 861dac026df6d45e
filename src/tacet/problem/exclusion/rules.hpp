#pragma once

// Mutual exclusion for the checker: nodes ask for the lock and leave it, at any time.

#include "tacet/check/family.hpp"
#include "tacet/machine/detail/catalogue.hpp"

namespace tacet::problem {

check::Family exclusion_family(std::vector<AnyAlgorithm> algorithms);

}  // namespace tacet::problem
