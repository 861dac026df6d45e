#include "tacet/lock/local/mark.hpp"

#include <sys/resource.h>

#include <cinttypes>
#include <cstdio>
#include <limits>

#include "tacet/lock/local/clock.hpp"
#include "tacet/lock/local/processes.hpp"

namespace tacet::lock {
namespace {

rlim_t hard_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_LOCKS, &limit);
  return limit.rlim_max;
}

}  // namespace

// Marks fall with time, so that an inner command's fits under the outer one's hard limit.
Mark new_mark() {
  const Mark mark = std::numeric_limits<Time>::max() - now();
  return mark < hard_limit() ? mark : 0;
}

void bear(Mark mark) {
  if (mark == 0) return;
  const rlim_t outer = hard_limit();
  const rlimit limit{.rlim_cur = mark, .rlim_max = outer == RLIM_INFINITY ? mark : outer};
  ::setrlimit(RLIMIT_LOCKS, &limit);
}

std::array<Mark, 2> marks_of(pid_t pid) {
  const std::string limits = read_about(pid, "limits");
  const std::size_t line = limits.find("Max file locks");
  Mark soft = 0;
  Mark hard = 0;
  if (line != std::string::npos)
    std::sscanf(&limits[line], "Max file locks %" SCNu64 " %" SCNu64, &soft, &hard);
  return {soft, hard};
}

}  // namespace tacet::lock
