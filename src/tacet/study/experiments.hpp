#pragma once

// Each experiment runs its own simulations or searches, and returns one figure.

#include <functional>
#include <vector>

#include "tacet/study/figure.hpp"
#include "tacet/study/options.hpp"

namespace tacet::study {

using Experiments = std::vector<std::function<Figure(const Options&)>>;

Experiments lee_as_published();
Experiments lee_future_studies();
Experiments exclusion_compared();
Experiments mattern_claims();
Experiments mattern_variants();
Experiments detectors_compared();
Experiments counterexamples();
Experiments own_network();

}  // namespace tacet::study
