#include "tacet/cli/front/lock.hpp"

#include <fcntl.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "tacet/cli/front/lock_arguments.hpp"
#include "tacet/lock/command/wrapper.hpp"
#include "tacet/lock/detail/errors.hpp"
#include "tacet/lock/local/socket_path.hpp"
#include "tacet/lock/local/text.hpp"

namespace tacet::cli {
namespace {

using lock::Claim;
using lock::Time;

void tell(const std::string& message) {
  std::fprintf(stderr, "tacet lock: %s\n", lock::printable(message).c_str());
}

// If the caller closed a standard stream, a socket of ours must not take its number and get our messages.
void reserve_standard_streams() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

// Says what a long wait is for, whenever that changes. Waiting for a holder is normal, so only a person hears
// of it. Waiting for a majority is a fault, which belongs in cron's mail too.
class Narrator {
 public:
  Narrator(lock::Claims& claims, lock::ClaimId id, bool verbose)
      : claims_(claims), id_(id), verbose_(verbose) {}

  Time due() const { return due_; }

  void advance() {
    const Claim& claim = claims_.at(id_);
    if (asked_ && claim.waiting) {
      asked_ = false;
      say(claim.waiting->reason, !claim.waiting->has_majority);
    }
    if (lock::now() < due_) return;
    if (asked_) say("the agent does not answer", true);
    claims_.give(lock::Explain{id_});
    asked_ = true;
    due_ = lock::now() + lock::second;
  }

 private:
  void say(const std::string& reason, bool is_fault) {
    faults_ = is_fault ? faults_ + 1 : 0;
    const bool wanted = verbose_ || ::isatty(STDERR_FILENO) == 1 || faults_ >= 3;
    if (!wanted || reason == said_) return;
    said_ = reason;
    tell("waiting for '" + claims_.at(id_).request.name + "': " + reason);
  }

  lock::Claims& claims_;
  lock::ClaimId id_;
  bool verbose_;
  Time due_ = lock::now() + lock::second;
  bool asked_ = false;
  int faults_ = 0;
  std::string said_;
};

// Catches Ctrl-Z during a wait. A waiter that was simply suspended would be granted the lock in its turn, and
// keep everyone else from it.
class Suspension {
 public:
  Suspension() : before_(std::signal(SIGTSTP, note)) {
    if (before_ == SIG_IGN) std::signal(SIGTSTP, SIG_IGN);
  }
  Suspension(const Suspension&) = delete;
  Suspension& operator=(const Suspension&) = delete;
  ~Suspension() {
    std::signal(SIGTSTP, before_);
    if (!wanted()) return;
    caught = 0;
    std::raise(SIGTSTP);
  }

  static bool wanted() { return caught != 0; }

 private:
  static void note(int /*signal*/) { caught = 1; }

  static inline volatile std::sig_atomic_t caught = 0;
  void (*before_)(int);
};

// An agent that is starting has no socket yet. A caller who gave a time to wait gives it part of that, but no
// more than one that restarts would get.
std::string await_socket(const std::string& given, lock::Span& wait) {
  const Time began = lock::now();
  const Time until = began + (wait == lock::never ? 0 : std::min(wait, lease::Client::Patience().restart));
  std::string path = lock::find_socket(given);
  while (lock::now() < until && ::access(path.c_str(), F_OK) != 0 && errno == ENOENT) {
    lock::await({}, until, 20 * lock::millisecond);
    path = lock::find_socket(given);
  }
  if (wait != lock::never) wait = std::max<lock::Span>(wait - (lock::now() - began), 0);
  return path;
}

// Returns a claim that is held or has ended.
lock::ClaimId acquire(lock::Claims& claims, lock::Acquire request, bool verbose) {
  const Time wait_until = lease::after(lock::now(), request.wait);
  for (;;) {
    const Suspension suspension;
    if (wait_until != lock::never) request.wait = std::max<lock::Span>(wait_until - lock::now(), 0);
    const lock::ClaimId id = claims.acquire(request);
    for (Narrator narrator(claims, id, verbose); !Suspension::wanted(); narrator.advance()) {
      std::array watched{claims.interest()};
      lock::await(watched, std::min(claims.next_due(), narrator.due()), lock::second);
      claims.advance();
      if (claims.at(id).stage != Claim::Stage::waiting) return id;
    }
    claims.give(lock::Release{.id = id, .unused = true});
  }
}

int report_failure(const Claim& claim, const LockArguments& arguments) {
  if (claim.ending != lock::Ending::busy || arguments.verbose) {
    tell("cannot get '" + claim.request.name + "': " + claim.reason);
  }
  switch (claim.ending) {
    case lock::Ending::busy:
      return arguments.conflict_status;
    case lock::Ending::refused:
      return lock::usage_status;
    case lock::Ending::no_agent:
      return lock::no_agent_status;
    default:
      return lock::unavailable_status;
  }
}

void die_of_interrupt() {
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  std::raise(SIGINT);
  ::sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
}

int lock_and_run(LockArguments& arguments) {
  reserve_standard_streams();
  const Time began = lock::now();
  const std::string path = await_socket(arguments.socket, arguments.request.wait);
  const lock::Mark mark = lock::new_mark();
  lock::Claims claims([&] { return lock::Channel{.socket = lock::connect_to(path)}; },
                      {.label = arguments.label, .mark = mark});
  const lock::ClaimId id = acquire(claims, arguments.request, arguments.verbose);
  const Claim& claim = claims.at(id);
  if (claim.stage != Claim::Stage::held) return report_failure(claim, arguments);

  const std::string token = std::to_string(claim.ticket.token);
  if (arguments.verbose) {
    tell("getting lock took " + lock::seconds_text(lock::now() - began) + "; the token is " + token);
    tell("executing " + arguments.command.front());
  }
  ::setenv("TACET_FENCING_TOKEN", token.c_str(), 1);
  lock::Launch launch{.close = arguments.close, .mark = mark};
  for (std::string& word : arguments.command) launch.arguments.push_back(word.data());
  launch.arguments.push_back(nullptr);

  const lock::Finish finish = lock::run_under_lock(claims, id, std::move(launch));
  if (!finish.message.empty()) tell("'" + arguments.request.name + "': " + finish.message);
  if (finish.interrupted) die_of_interrupt();
  return finish.status;
}

}  // namespace

int lock_command(int argc, char** argv) {
  try {
    LockArguments arguments = parse_lock_arguments(argc, argv);
    if (!arguments.help && !arguments.version) return lock_and_run(arguments);
    std::fputs(arguments.help ? lock_help : "tacet " TACET_VERSION "\n", stdout);
    return 0;
  } catch (const UsageError& error) {
    tell(std::string(error.what()) + " (see 'tacet lock --help')");
    return lock::usage_status;
  } catch (const NoAgent& error) {
    tell(error.what());
    return lock::no_agent_status;
  } catch (const BrokenInvariant& error) {
    tell(error.what());
    return lock::internal_error_status;
  }
}

}  // namespace tacet::cli
