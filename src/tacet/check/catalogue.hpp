#pragma once

#include <vector>

#include "tacet/check/family.hpp"

namespace tacet::check {

// Every model that `tacet check` and `tacet replay` know.
std::vector<Family> families();

}  // namespace tacet::check
