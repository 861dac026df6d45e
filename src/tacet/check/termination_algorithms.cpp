#include "tacet/check/termination.hpp"
#include "tacet/protocol/faulty/termination.hpp"

namespace tacet::check {

std::vector<TerminationAlgorithm> termination_algorithms() {
  std::vector<TerminationAlgorithm> all;
  faulty::for_each_termination_machine([&](auto variants) { add_algorithms(all, variants); });
  return all;
}

}  // namespace tacet::check
