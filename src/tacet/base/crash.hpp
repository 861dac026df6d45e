#pragma once

// Turns a crash in a user's handler into an exception, so that a driver can say which schedule led to it.

#include <cstdint>
#include <functional>
#include <stdexcept>

namespace tacet {

// "crashed with SIGSEGV (a bad memory access)"
struct Crash : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Takes over SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT and SIGVTALRM for the process. Outside
// guarded(), a crash ends it as before.
void catch_crashes();

// Runs `act`. After catch_crashes(), a crash in it throws Crash. No destructor in `act` runs then, so what it
// was changing must be neither used nor destroyed, and the process should report and end.
//
// So does computing for five seconds without a change in progress(), which is called from a signal handler.
void guarded(const std::function<void()>& act, const std::function<std::uint64_t()>& progress = {});

// How often that last has happened in this process.
std::uint64_t endless_loops();

}  // namespace tacet
