#include "tacet/machine/detail/catalogue.hpp"

#include <algorithm>
#include <iterator>

namespace tacet {

std::vector<Info> infos_of(const std::vector<AnyAlgorithm>& algorithms) {
  std::vector<Info> infos(algorithms.size());
  std::ranges::transform(algorithms, infos.begin(), &AnyAlgorithm::info);
  return infos;
}

void Catalogue::add(AnyAlgorithm algorithm) {
  const auto namesake = std::ranges::find_if(algorithms_, [&](const AnyAlgorithm& other) {
    return other.info.name == algorithm.info.name && other.type->problem == algorithm.type->problem;
  });
  (namesake == algorithms_.end() ? algorithms_.emplace_back() : *namesake) = std::move(algorithm);
}

std::vector<AnyAlgorithm> Catalogue::of(std::string_view problem) const {
  std::vector<AnyAlgorithm> found;
  std::ranges::copy_if(algorithms_, std::back_inserter(found),
                       [&](const AnyAlgorithm& algorithm) { return algorithm.type->problem == problem; });
  return found;
}

}  // namespace tacet
