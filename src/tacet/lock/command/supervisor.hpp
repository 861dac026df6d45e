#pragma once

#include <array>
#include <optional>
#include <string>

#include "tacet/lock/command/child.hpp"
#include "tacet/lock/command/tripwire.hpp"
#include "tacet/lock/local/claims.hpp"

namespace tacet::lock {

// What the supervisor tells the wrapper, once. It fits in one atomic write to a pipe.
struct Verdict {
  int wait_status = 0;   // The command's.
  int own_status = 0;    // Overrides it, unless 0.
  bool lingers = false;  // The supervisor has more to do, and the wrapper need not wait.
  std::array<char, 400> message{};
};

// A signal that the wrapper wants passed on.
struct Relayed {
  enum class Fate : unsigned char { spared, hit, absent };

  unsigned char signal = 0;
  // Whether it was sent to the Witness too.
  Fate witness = Fate::spared;
};

// The command's parent. It starts and stops the command when lease::Client says so. It
// is a process apart, in a group of its own, because the wrapper may be killed or suspended at any time.
class Supervisor {
 public:
  // Signals to pass on arrive on `wrapper`, and its end means that the wrapper has died.
  Supervisor(Claims& claims, ClaimId claim, net::Descriptor wrapper, net::Descriptor verdict)
      : claims_(claims), claim_(claim), wrapper_(std::move(wrapper)), verdict_pipe_(std::move(verdict)) {}

  // Runs the command and releases the lock. Every signal must be blocked.
  void run(const Launch& launch);

 private:
  using Command = Claim::Command;

  Command command() const { return claims_.at(claim_).command; }
  bool start(const Launch& launch);
  void supervise();
  void wait(Time until);
  void hear_wrapper();
  void pass_on(int signal) const;
  void reap();
  void stop_command(Time give_up_at);
  void lose_lock();
  void release();
  void explain(int status, const std::string& message);
  void report(bool lingers);

  Claims& claims_;
  ClaimId claim_;
  net::Descriptor wrapper_;
  net::Descriptor verdict_pipe_;
  net::Descriptor child_signals_;
  // The command and what it starts have the other end, as they would have flock's file.
  net::Descriptor lifeline_;
  Tripwires tripwires_;

  pid_t child_ = 0;
  pid_t callers_group_ = 0;
  pid_t own_group_ = 0;  // The command's, unless it shares its caller's.
  bool ran_ = false;
  bool child_running_ = true;
  bool has_descendants_ = true;
  Verdict verdict_;
};

}  // namespace tacet::lock
