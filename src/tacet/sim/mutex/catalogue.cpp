#include "tacet/base/detail/names.hpp"
#include "tacet/protocol/faulty/exclusion.hpp"
#include "tacet/sim/lease/trial.hpp"
#include "tacet/sim/mutex/nodes.hpp"
#include "tacet/sim/mutex/simulate.hpp"

namespace tacet::sim {

const std::vector<MutexAlgorithm>& mutex_algorithms() {
  static const std::vector<MutexAlgorithm> all = [] {
    std::vector<MutexAlgorithm> algorithms;
    faulty::for_each_exclusion_machine([&](auto variants) { add_algorithms(algorithms, variants); });
    for (const faulty::LeaseVariant& variant : faulty::lease_variants())
      algorithms.push_back(lease_algorithm(variant));
    return algorithms;
  }();
  return all;
}

const MutexAlgorithm& find_mutex_algorithm(std::string_view name, const std::vector<MutexAlgorithm>& among) {
  return find_named("algorithm", name, among);
}

}  // namespace tacet::sim
