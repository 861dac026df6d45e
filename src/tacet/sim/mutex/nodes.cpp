#include "tacet/sim/mutex/nodes.hpp"

#include "tacet/base/error.hpp"
#include "tacet/protocol/faulty/exclusion.hpp"

namespace tacet::sim {

const std::vector<MutexAlgorithm>& mutex_algorithms() {
  static const std::vector<MutexAlgorithm> all = [] {
    std::vector<MutexAlgorithm> algorithms;
    faulty::for_each_exclusion_machine([&](auto variants) {
      for (const auto& variant : variants) algorithms.push_back(mutex_algorithm(variant));
    });
    return algorithms;
  }();
  return all;
}

const MutexAlgorithm& find_mutex_algorithm(std::string_view name, const std::vector<MutexAlgorithm>& among) {
  std::vector<std::string> known;
  for (const MutexAlgorithm& algorithm : among) {
    if (algorithm.info.name == name) return algorithm;
    known.emplace_back(algorithm.info.name);
  }
  throw_unknown_name("algorithm", name, known);
}

}  // namespace tacet::sim
