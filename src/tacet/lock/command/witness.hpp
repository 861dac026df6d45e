#pragma once

#include <sys/types.h>

#include <deque>
#include <functional>

#include "tacet/lock/command/supervisor.hpp"
#include "tacet/lock/local/clock.hpp"
#include "tacet/net/descriptor.hpp"

namespace tacet::lock {

// Tells a TERM, INT or HUP that was sent to the wrapper from one that was sent to every process of a service,
// and so has reached the command already.
//
// No process can see what another was sent, so an idle `cat` stands where the command does, and dies of those
// signals. It is not a copy of tacet, or it would share the signals that are sent to tacet by name.
class Witness {
 public:
  using PassOn = std::function<void(Relayed)>;

  // `group` is the caller's if the command shares that, and otherwise 0.
  Witness(pid_t group, PassOn pass_on) : group_(group), pass_on_(std::move(pass_on)) {}
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  // Passes on `signal`, now or later, with what is known of it.
  void judge(int signal);

  // Wait on interest() until due(), then call advance().
  pollfd interest() const { return {.fd = line_.get()}; }
  Time due() const;
  void advance();

 private:
  struct Doubt {
    Relayed relayed;
    Time at = 0;
  };

  // A command that is over sooner does not pay for a second process.
  static constexpr Span start_delay = 5 * millisecond;

  void start();

  pid_t group_;
  PassOn pass_on_;
  pid_t pid_ = 0;
  net::Descriptor line_;  // Its input, so each of us sees the other's end.
  Time start_at_ = now() + start_delay;
  int last_signal_ = 0;  // What it last died of, and when.
  Time signalled_at_ = 0;
  std::deque<Doubt> doubts_;
};

}  // namespace tacet::lock
