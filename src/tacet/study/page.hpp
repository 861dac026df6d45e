#pragma once

#include <string>
#include <vector>

#include "tacet/study/figure.hpp"

namespace tacet::study {

// One HTML file that works offline. `command` is what wrote it.
std::string render(const std::vector<Chapter>& chapters, const std::string& command);

}  // namespace tacet::study
