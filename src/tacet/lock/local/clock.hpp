#pragma once

#include <poll.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <span>

#include "tacet/protocol/lease/types.hpp"

namespace tacet::lock {

using lease::millisecond;
using lease::never;
using lease::second;
using lease::Span;
using lease::Time;

// The clock of leases. It is the same for every process of a host, never steps, and runs during suspend.
inline Time now() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return (time.tv_sec * second) + time.tv_nsec;
}

// The system's timeouts stand still during suspend, so nothing that watches a lease sleeps longer than this.
inline constexpr Span longest_sleep = 100 * millisecond;

inline std::chrono::nanoseconds sleep_before(Time deadline, Span longest = longest_sleep) {
  return std::chrono::nanoseconds(std::clamp<Span>(deadline - now(), 0, longest));
}

// Returns when one of `watched` is ready, and by `deadline`. It may return sooner.
inline void await(std::span<pollfd> watched, Time deadline, Span longest = longest_sleep) {
  const Span sleep = sleep_before(deadline, longest).count();
  const timespec timeout{.tv_sec = sleep / second, .tv_nsec = sleep % second};
  ::ppoll(watched.data(), watched.size(), &timeout, nullptr);
}

}  // namespace tacet::lock
