#pragma once

#include "tacet/check/family.hpp"
#include "tacet/machine/detail/any_problem.hpp"

namespace tacet::check {

// The search of a problem that is stated as a user states one.
Family family_for(AnyProblem problem);

}  // namespace tacet::check
