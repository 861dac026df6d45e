#include "tacet/base/detail/names.hpp"
#include "tacet/problem/exclusion/simulate.hpp"
#include "tacet/problem/exclusion/workload.hpp"
#include "tacet/problem/lease/trial.hpp"
#include "tacet/protocol/faulty/exclusion.hpp"
#include "tacet/sim/detail/nodes.hpp"

namespace tacet::sim {

const std::vector<MutexAlgorithm>& mutex_algorithms() {
  static const std::vector<MutexAlgorithm> all = [] {
    std::vector<MutexAlgorithm> algorithms;
    std::vector<Protocol> locks;
    const auto add = [&](auto variants) { add_algorithms(locks, variants); };
    exclusion::for_each_machine(add);
    faulty::for_each_lock(add);
    std::ranges::transform(locks, std::back_inserter(algorithms), lock_algorithm);
    for (const faulty::LeaseVariant& variant : faulty::lease_variants())
      algorithms.push_back(lease::simulated(variant));
    return algorithms;
  }();
  return all;
}

const MutexAlgorithm& find_mutex_algorithm(std::string_view name, const std::vector<MutexAlgorithm>& among) {
  return find_named("algorithm", name, among);
}

}  // namespace tacet::sim
