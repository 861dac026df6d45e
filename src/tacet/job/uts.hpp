#pragma once

#include "tacet/job/job.hpp"
#include "tacet/job/uts_tree.hpp"

namespace tacet::job {

struct UtsResult {
  std::uint64_t nodes = 0;
  std::uint64_t leaves = 0;
  std::uint64_t depth = 0;
  std::uint64_t steals = 0;
  Cost cost;
};

// Counts the tree's nodes by work stealing. Every rank calls it, and gets the result.
[[nodiscard]] UtsResult uts(Transport& transport, const UtsTree& tree, const JobOptions& options = {});

}  // namespace tacet::job
