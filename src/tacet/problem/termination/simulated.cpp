#include "tacet/protocol/faulty/termination.hpp"
#include "tacet/sim/detail/nodes.hpp"
#include "tacet/sim/termination/simulate.hpp"

namespace tacet::sim {

std::vector<TerminationAlgorithm> termination_algorithms() {
  std::vector<TerminationAlgorithm> all;
  const auto add = [&](auto variants) { add_algorithms(all, variants); };
  termination::for_each_machine(add);
  faulty::for_each_detector(add);
  for (Protocol& ours : all) ours.trusted = true;
  return all;
}

}  // namespace tacet::sim
