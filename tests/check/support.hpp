#pragma once

#include <string>

#include "tacet/check/replay.hpp"
#include "tacet/check/verify.hpp"
#include "tacet/problem/catalogue.hpp"

namespace tacet::check {

inline const std::vector<Family>& shipped() {
  static const std::vector<Family> all = problem::problems().families();
  return all;
}

// From a scenario's model line, such as "mutex algorithm=maekawa nodes=3".
inline Settings setup_of(const std::string& line) {
  return read_scenario("scenario 1\nmodel " + line, "test").setup;
}

inline Verification run(const std::string& line, Reduction reduction = Reduction::allowed) {
  return verify(setup_of(line), shipped(), {}, reduction);
}

inline std::string scenario_of(const Verification& verification) {
  const auto& [setup, model, result] = verification;
  return write_scenario(setup, result.counterexample, result.finding);
}

}  // namespace tacet::check
