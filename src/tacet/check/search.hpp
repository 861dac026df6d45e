#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tacet/check/model.hpp"

namespace tacet::check {

struct Tally {
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint32_t depth = 0;
  std::size_t memory_bytes = 0;
  double seconds = 0;
};

struct Budget {
  std::size_t memory_bytes = std::size_t{4} << 30U;
  double seconds = 0;                          // 0: no limit.
  unsigned threads = 0;                        // 0: one for each core.
  std::function<void(const Tally&)> progress;  // Called now and then on the caller's thread.
  std::function<bool()> cancelled;             // Asked now and then, on any thread.
};

// A run from the initial state.
struct Run {
  std::vector<Step> steps;
  std::vector<std::string> states;  // states[i] is the state after steps[i].
  std::optional<std::size_t> loop;  // If set, the steps from this one on repeat for ever.
};

struct Result {
  Finding finding;
  Tally tally;
  bool out_of_budget = false;
  bool reduction_held = true;  // If false, `ok` proves nothing. See verify().
  Run counterexample;
  Run sample;  // If the verdict is ok: a run to one of the states that are furthest from the start.
  std::vector<std::string> seen;  // The model's events, split by whether they happened.
  std::vector<std::string> unseen;
};

// Visits every reachable state, breadth first, so that a counterexample is a shortest one. States are
// kept whole, never as hashes: `ok` means that none was skipped. Out of budget, it says `incomplete`.
Result search(const Model& model, const Budget& budget = {});

}  // namespace tacet::check
