#pragma once

#include <memory>
#include <span>

#include "tacet/check/family.hpp"
#include "tacet/check/search.hpp"

namespace tacet::check {

enum class Reduction : std::uint8_t { allowed, none };

struct Verification {
  Settings setup;  // Of `model`, to which the result's runs belong.
  std::unique_ptr<Model> model;
  Result result;
};

// Searches the model that `setup` names, and starts again with the family's reduction if that proves useful.
// The full search follows after all if the reduction does not hold, or to find the shortest way to a fault.
Verification verify(const Settings& setup, std::span<const Family> families, const Budget& budget = {},
                    Reduction reduction = Reduction::allowed);

}  // namespace tacet::check
