#include "tacet/protocol/faulty/termination.hpp"
#include "tacet/sim/detail/nodes.hpp"
#include "tacet/sim/termination/simulate.hpp"

namespace tacet::sim {

std::vector<TerminationAlgorithm> termination_algorithms() {
  std::vector<TerminationAlgorithm> all;
  faulty::for_each_termination_machine([&](auto variants) { add_algorithms(all, variants); });
  for (Protocol& ours : all) ours.trusted = true;
  return all;
}

}  // namespace tacet::sim
