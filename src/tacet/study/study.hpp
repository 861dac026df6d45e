#pragma once

// Both papers' experiments, redone and extended. page.hpp makes a page of the result.

#include <string>
#include <vector>

#include "tacet/study/figure.hpp"
#include "tacet/study/options.hpp"

namespace tacet::study {

std::vector<std::string> chapter_ids();

// Throws UsageError for an unknown chapter, for the chapter "network" without one, and for one too large.
std::vector<Chapter> run(const Options& options);

}  // namespace tacet::study
