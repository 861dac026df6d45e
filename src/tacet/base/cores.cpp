#include "tacet/base/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <thread>

namespace tacet {

unsigned usable_cores() {
  cpu_set_t allowed;
  // It fails on a machine with more cores than the set has room for.
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return std::max(1U, std::thread::hardware_concurrency());
  return static_cast<unsigned>(CPU_COUNT(&allowed));
}

}  // namespace tacet
