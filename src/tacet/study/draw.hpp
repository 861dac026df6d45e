#pragma once

// Panels as markup for web/study.css. Places are percentages and text keeps its size, so a chart fits any
// width without a script.

#include <string>

#include "tacet/study/figure.hpp"

namespace tacet::study {

std::string draw(const Plot& plot);
std::string draw(const Bars& bars);
std::string draw(const Grid& grid);
std::string draw(const model::Trace& trace);

// The shapes that tell series apart. A page holds them once.
std::string mark_definitions();

}  // namespace tacet::study
