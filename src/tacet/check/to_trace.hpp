#pragma once

#include <string>

#include "tacet/check/search.hpp"
#include "tacet/model/trace.hpp"

namespace tacet::check {

// A run of the checker as the player and the other exports take it. The title and command are the caller's.
model::Trace to_trace(const Model& model, const Run& run, const Finding& finding);

}  // namespace tacet::check
