#include "tacet/protocol/catalogue.hpp"

#include <mutex>

#include "tacet/protocol/exclusion/catalogue.hpp"
#include "tacet/protocol/termination/catalogue.hpp"

namespace tacet {
namespace {

std::mutex catalogue_mutex;

Catalogue& catalogue() {
  static Catalogue all = [] {
    Catalogue ours;
    const auto add = [&](auto variants) { ours.add(variants); };
    exclusion::for_each_machine(add);
    termination::for_each_machine(add);
    return ours;
  }();
  return all;
}

}  // namespace

std::vector<AnyAlgorithm> algorithms_for(std::string_view problem) {
  const std::scoped_lock lock(catalogue_mutex);
  return catalogue().of(problem);
}

void register_algorithms(const Catalogue& own) {
  const std::scoped_lock lock(catalogue_mutex);
  for (const AnyAlgorithm& algorithm : own.all()) catalogue().add(algorithm);
}

}  // namespace tacet
