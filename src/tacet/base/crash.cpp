#include "tacet/base/crash.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <ctime>
#include <string>
#include <utility>
#include <vector>

namespace tacet {
namespace {

constexpr std::array<std::pair<int, const char*>, 6> causes{{
    {SIGSEGV, "SIGSEGV (a bad memory access, or endless recursion)"},
    {SIGBUS, "SIGBUS (a bad memory access)"},
    {SIGFPE, "SIGFPE (a division by zero)"},
    {SIGILL, "SIGILL (undefined behaviour)"},
    {SIGTRAP, "SIGTRAP (undefined behaviour)"},
    {SIGABRT, "SIGABRT (a failed assertion)"},
}};

constexpr int patience_seconds = 5;

struct Guard {
  sigjmp_buf way_out;
  const std::function<std::uint64_t()>* progress;
  std::uint64_t last_progress;
  int stuck_seconds;
};

std::atomic<bool> catching = false;
std::atomic<std::uint64_t> loops_ended = 0;
thread_local Guard* innermost = nullptr;
thread_local volatile std::sig_atomic_t caught = 0;

void on_crash(int signal) {
  caught = signal;
  if (innermost != nullptr) siglongjmp(innermost->way_out, 1);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_second(int signal) {
  if (innermost == nullptr) return;
  const std::uint64_t progress = *innermost->progress ? (*innermost->progress)() : 0;
  if (std::exchange(innermost->last_progress, progress) != progress) innermost->stuck_seconds = 0;
  if (++innermost->stuck_seconds > (loops_ended == 0 ? patience_seconds : 1)) on_crash(signal);
}

// A spare stack, since a handler cannot run on one that has overflowed, and a signal for each second that
// this thread computes.
class ThreadWatch {
 public:
  ThreadWatch() {
    const stack_t spare{.ss_sp = memory_.data(), .ss_size = memory_.size()};
    sigaltstack(&spare, &earlier_);
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGVTALRM;
    event._sigev_un._tid = gettid();
    const itimerspec each_second{{1, 0}, {1, 0}};
    timed_ = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0;
    if (timed_) timer_settime(timer_, 0, &each_second, nullptr);
  }
  ThreadWatch(const ThreadWatch&) = delete;
  ThreadWatch& operator=(const ThreadWatch&) = delete;
  ~ThreadWatch() {
    if (timed_) timer_delete(timer_);
    sigaltstack(&earlier_, nullptr);
  }

 private:
  std::vector<char> memory_ = std::vector<char>(std::size_t{1} << 16U);
  stack_t earlier_{};
  timer_t timer_{};
  bool timed_ = false;
};

struct Restore {
  Guard* outer;
  ~Restore() { innermost = outer; }
};

}  // namespace

std::uint64_t endless_loops() { return loops_ended; }

void catch_crashes() {
  // With SA_NODEFER the signal is not left blocked, so a jump need not save the mask, which is a system call.
  struct sigaction action{};
  action.sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESTART;
  action.sa_handler = on_crash;
  for (const auto& cause : causes) sigaction(cause.first, &action, nullptr);
  action.sa_handler = on_second;
  sigaction(SIGVTALRM, &action, nullptr);
  catching = true;
}

void guarded(const std::function<void()>& act, const std::function<std::uint64_t()>& progress) {
  if (!catching) return act();
  thread_local const ThreadWatch watch;
  Guard guard{.progress = &progress};
  const Restore restore{innermost};
  if (sigsetjmp(guard.way_out, 0) == 0) {
    innermost = &guard;
    return act();
  }
  innermost = restore.outer;
  // ThreadSanitizer blocks signals while a handler runs, whatever its flags.
  sigset_t ours;
  sigemptyset(&ours);
  sigaddset(&ours, SIGVTALRM);
  for (const auto& cause : causes) sigaddset(&ours, cause.first);
  pthread_sigmask(SIG_UNBLOCK, &ours, nullptr);
  for (const auto& [signal, words] : causes) {
    if (signal == caught) throw Crash(std::string("crashed with ") + words);
  }
  ++loops_ended;
  throw Crash("did not return within seconds (an endless loop?)");
}

}  // namespace tacet
