#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>
#include <utility>

namespace tacet::lock {

// Starts a thread to which no signal is delivered, so the host program's handling of them is undisturbed.
template <class Body>
std::thread background_thread(Body body) {
  struct Blocked {
    Blocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  } const blocked;
  return std::thread(std::move(body));
}

}  // namespace tacet::lock
