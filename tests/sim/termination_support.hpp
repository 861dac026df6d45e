#pragma once

#include "tacet/graph/generators.hpp"
#include "tacet/sim/termination/simulate.hpp"

namespace tacet::sim {

inline const TerminationAlgorithm& detector(std::string_view name) {
  static const std::vector<TerminationAlgorithm> all = termination_algorithms();
  return find_termination_algorithm(name, all);
}

inline std::string first_failure(const TerminationResult& result) {
  return result.first_failure ? result.first_failure->cause : "";
}

}  // namespace tacet::sim
