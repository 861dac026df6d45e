#pragma once

// The clock of one host, in a mapped file, which a test may slew and stop. The library made of
// host_clock_preload.cpp shows it to a process in place of the machine's.

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>
#include <system_error>

namespace tacet::lock_faults {

inline constexpr std::int64_t nanoseconds_a_second = 1'000'000'000;

// The machine's own clock, in nanoseconds, whatever library is preloaded.
inline std::int64_t true_time() {
  timespec time{};
  ::syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
  return (time.tv_sec * nanoseconds_a_second) + time.tv_nsec;
}

// Creates the file, full of zeros, if there is none. The mapping lasts as long as the process.
template <class Shared>
Shared& map_file(const char* path) {
  const int file = ::open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  void* memory = MAP_FAILED;
  if (file >= 0 && ::ftruncate(file, sizeof(Shared)) == 0) {
    memory = ::mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  }
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), path);
  ::close(file);
  return *static_cast<Shared*>(memory);
}

// A sequence lock with one writer, so that no reader sees the clock step back.
class HostClock {
 public:
  // The variable that names the file.
  static constexpr const char* variable = "HOST_CLOCK";
  // Rates are in twelfths.
  static constexpr int true_rate = 12;

  [[nodiscard]] int rate() const { return true_rate + slew_; }

  [[nodiscard]] std::int64_t now() const {
    for (;; ::sched_yield()) {
      const unsigned sequence = sequence_;
      const std::int64_t time = at(true_time());
      if (sequence % 2 == 0 && sequence == sequence_) return time;
    }
  }

  void set_rate(int rate) {
    ++sequence_;
    const std::int64_t time = true_time();
    shown_ = at(time);
    since_ = time;
    slew_ = rate - true_rate;
    ++sequence_;
  }

 private:
  [[nodiscard]] std::int64_t at(std::int64_t time) const {
    return shown_ + ((time - since_) * rate() / true_rate);
  }

  std::atomic<unsigned> sequence_;
  std::atomic<int> slew_;
  // At the true time `since_` it showed `shown_`.
  std::atomic<std::int64_t> since_;
  std::atomic<std::int64_t> shown_;
};

}  // namespace tacet::lock_faults
