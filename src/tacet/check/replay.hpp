#pragma once

// Runs a scenario on a model, and compares what happens with what is written.

#include "tacet/check/scenario.hpp"

namespace tacet::check {

struct Replay {
  Run run;
  Finding finding;
  // Where the run is not as written. It ends at a command that is not possible. Effects are compared only
  // if the scenario lists any.
  std::vector<std::string> differences;
  bool finished = true;
};

Replay replay(const Scenario& scenario, const Model& model);

}  // namespace tacet::check
