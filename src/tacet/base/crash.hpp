#pragma once

// Turns a crash in a user's handler into an exception, so that a driver can say which schedule led to it.

#include <functional>
#include <stdexcept>

namespace tacet {

// "crashed with SIGSEGV (a bad memory access)"
struct Crash : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Takes over SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP and SIGABRT for the process. Outside guarded(), they
// end it as before.
void catch_crashes();

// Runs `act`. After catch_crashes(), a crash in it throws Crash. No destructor in `act` runs then, so what it
// was changing must be neither used nor destroyed, and the process should report and end.
void guarded(const std::function<void()>& act);

}  // namespace tacet
