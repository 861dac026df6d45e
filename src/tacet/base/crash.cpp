#include "tacet/base/crash.hpp"

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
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

std::atomic<bool> catching = false;
thread_local sigjmp_buf* way_out = nullptr;
thread_local volatile std::sig_atomic_t caught = 0;

void on_crash(int signal) {
  caught = signal;
  if (way_out != nullptr) siglongjmp(*way_out, 1);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// A handler cannot run on a stack that has overflowed.
class SpareStack {
 public:
  SpareStack() {
    const stack_t spare{.ss_sp = memory_.data(), .ss_size = memory_.size()};
    sigaltstack(&spare, &earlier_);
  }
  SpareStack(const SpareStack&) = delete;
  SpareStack& operator=(const SpareStack&) = delete;
  ~SpareStack() { sigaltstack(&earlier_, nullptr); }

 private:
  std::vector<char> memory_ = std::vector<char>(std::size_t{1} << 16U);
  stack_t earlier_{};
};

struct Restore {
  sigjmp_buf* outer;
  ~Restore() { way_out = outer; }
};

}  // namespace

void catch_crashes() {
  // With SA_NODEFER the signal is not left blocked, so a jump need not save the mask, which is a system call.
  struct sigaction action{};
  action.sa_handler = on_crash;
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  for (const auto& cause : causes) sigaction(cause.first, &action, nullptr);
  catching = true;
}

void guarded(const std::function<void()>& act) {
  if (!catching) return act();
  thread_local const SpareStack spare;
  sigjmp_buf here;
  const Restore restore{std::exchange(way_out, &here)};
  if (sigsetjmp(here, 0) == 0) return act();
  for (const auto& [signal, words] : causes) {
    if (signal == caught) throw Crash(std::string("crashed with ") + words);
  }
}

}  // namespace tacet
