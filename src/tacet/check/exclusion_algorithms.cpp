#include "tacet/check/exclusion.hpp"
#include "tacet/protocol/faulty/exclusion.hpp"

namespace tacet::check {

std::vector<ExclusionAlgorithm> exclusion_algorithms() {
  std::vector<ExclusionAlgorithm> all;
  faulty::for_each_exclusion_machine([&](auto variants) { add_algorithms(all, variants); });
  return all;
}

}  // namespace tacet::check
