#pragma once

// What each rank does for `run`. All are collective, and throw Error when the time runs out.

#include "tacet/report/table.hpp"
#include "tacet/runtime/detail/any_runner.hpp"

namespace tacet::cli {

struct RunSetup {
  // `algorithm`, and the problem's own.
  Settings settings;
  RunnerOptions network;
  // For a lock that needs one.
  Ticks delay_bound = 0;
  std::uint64_t seed = 1;
  std::chrono::duration<double> time{};
};

// Every rank knows the verdict, and rank 0 the rest.
struct RunResult {
  std::string_view verdict = "ok";
  std::string why;
  report::Row counts;
  std::vector<Variables> nodes;
};

// The nodes take the inputs that the problem offers, until all is quiet.
RunResult run_problem(Transport& transport, const RunSetup& setup, const AnyProblem& problem);
// Each rank takes a Mutex `entries` times.
RunResult run_lock(Transport& transport, const RunSetup& setup);
// Rank 0 begins a computation of exactly `messages` messages, which a Detector watches.
RunResult run_diffusion(Transport& transport, const RunSetup& setup);

}  // namespace tacet::cli
