#pragma once

// What the job commands share: where their ranks run, and the columns that say what detection cost.

#include <functional>
#include <string>
#include <vector>

#include "tacet/cli/launch/ranks.hpp"
#include "tacet/job/job.hpp"

namespace tacet::cli {

struct Launch {
  Ranks ranks;
  std::vector<std::string> detectors{"auto"};
  report::Format format{};
};

// Adds the options, and begins the footer with the detectors' names.
void launch_options(Command& command, Launch& launch);

struct Outcome {
  report::Row row;
  job::Cost cost;
};

// Runs `job` on every rank, once for each count of ranks and each detector, and prints rank 0's rows.
void run_job(const Launch& launch, const std::function<Outcome(Transport&, const job::JobOptions&)>& job);

Command sssp_command();
Command uts_command();
Command walk_command();

}  // namespace tacet::cli
