// For LD_PRELOAD: the steady clocks of the process become the HostClock in the file $HOST_CLOCK. The wall
// clock stays true, as NTP soon makes it after a pause.

#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>

#include "lock_faults/host_clock.hpp"

namespace tacet::lock_faults {
namespace {

const HostClock* host_clock = nullptr;

[[gnu::constructor]] void open_clock() {
  if (const char* const path = std::getenv(HostClock::variable)) host_clock = &map_file<HostClock>(path);
}

bool is_replaced(clockid_t clock) {
  return host_clock != nullptr && (clock == CLOCK_MONOTONIC || clock == CLOCK_BOOTTIME);
}

timespec to_timespec(std::int64_t time) {
  return {.tv_sec = time / nanoseconds_a_second, .tv_nsec = time % nanoseconds_a_second};
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (!is_replaced(clock)) return static_cast<int>(::syscall(SYS_clock_gettime, clock, time));
  *time = to_timespec(host_clock->now());
  return 0;
}

// Of tacet's waits, only this one hands the kernel a reading of the clock and not a length of time.
extern "C" int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                                      const timespec* deadline) {
  static const auto real =
      reinterpret_cast<decltype(&pthread_cond_clockwait)>(::dlsym(RTLD_NEXT, "pthread_cond_clockwait"));
  if (!is_replaced(clock)) return real(condition, mutex, clock, deadline);
  const std::int64_t left = (deadline->tv_sec * nanoseconds_a_second) + deadline->tv_nsec - host_clock->now();
  const timespec true_deadline = to_timespec(true_time() + left);
  return real(condition, mutex, clock, &true_deadline);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tacet::lock_faults
