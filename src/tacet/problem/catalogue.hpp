#pragma once

// Every problem that the commands know. Each has a folder here, and no driver knows any by name.

#include <vector>

#include "tacet/check/family.hpp"
#include "tacet/machine/detail/any_problem.hpp"

namespace tacet::problem {

struct Problems {
  // Stated as a user states one, which is enough to simulate and to check them.
  std::vector<AnyProblem> stated;
  // With rules of their own for the checker.
  std::vector<check::Family> searched;

  // Every model that `check` and `replay` know.
  std::vector<check::Family> families() const;
};

Problems problems();

// The models for a user's program.
std::vector<check::Family> families_for(const Catalogue& own, const std::vector<AnyProblem>& stated);

// Each is defined in its folder.
void add_lease(Problems& all);
void add_peer(Problems& all);
void add_phases(Problems& all);
void add_timed_mutex(Problems& all);

}  // namespace tacet::problem
