#pragma once

#include <string>
#include <vector>

#include "tacet/job/job.hpp"

namespace tacet::job {

struct WalkResult {
  std::uint64_t files = 0;        // Everything but directories. A file counts once for each of its names.
  std::uint64_t directories = 0;  // The top one and unreadable ones included.
  std::uint64_t bytes = 0;        // The sizes of `files`.
  std::uint64_t steals = 0;
  std::vector<std::string> problems;  // "PATH: cause" for each directory not wholly read, sorted. On rank 0.
  Cost cost;
};

// Adds up a directory tree, following no symbolic link below `top`. Every rank calls it, and must see the
// same files there. Throws UsageError if `top` cannot be read.
[[nodiscard]] WalkResult walk(Transport& transport, const std::string& top, const JobOptions& options = {});

}  // namespace tacet::job
