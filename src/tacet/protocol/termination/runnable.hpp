#pragma once

// The detectors that can watch a program's own messages.

#include "tacet/machine/detail/catalogue.hpp"

namespace tacet::termination {

// What "auto" stands for. It is the fastest with declared neighbours too: see docs/benchmarks/detector.md.
inline constexpr std::string_view default_detector = "vector-counter";

// What this detector needs that no program can be held to, in words. Empty if there is nothing.
std::string_view need_beyond_programs(const AnyAlgorithm& detector);

// Those of the catalogue that have no such need.
std::vector<AnyAlgorithm> runnable_algorithms();

// Takes "auto" too, and gives the form NAME-apart of an algorithm that puts a field in basic messages.
// Throws UsageError.
AnyAlgorithm find_runnable(std::string_view name);

}  // namespace tacet::termination
