#include "tacet/lock/command/supervisor.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "tacet/lock/command/process_tree.hpp"

namespace tacet::lock {
namespace {

// How long the wrapper waits for the agent to confirm the release, so that the caller's next step finds it
// done.
constexpr Span confirmation_wait = 250 * millisecond;

// Whoever reads the caller's pipes must not wait for us. Our own descriptors are those that close on exec.
void let_go_of_the_caller() {
  for (const int fd : numbers_in("/proc/self/fd")) {
    if (::fcntl(fd, F_GETFD) == 0) ::close(fd);
  }
}

// Whether this process was sent `signal`, which it blocks.
bool take_pending(int signal) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  const timespec no_wait{};
  return ::sigtimedwait(&one, nullptr, &no_wait) == signal;
}

}  // namespace

void Supervisor::run(const Launch& launch) {
  // The wrapper may have been paused since the grant, with renewals lying unread.
  if (now() >= claims_.next_due()) claims_.advance();
  claims_.give(lease::Client::Start{claim_});
  if (command() != Command::run) {
    explain(unavailable_status, "lost the lock before the command could start");
  } else if (start(launch)) {
    supervise();
  } else {
    explain(cannot_run_status, "cannot start a process: " + net::error_text());
  }
  release();
}

bool Supervisor::start(const Launch& launch) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t children;
  sigemptyset(&children);
  sigaddset(&children, SIGCHLD);
  child_signals_.reset(::signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK));
  std::array<int, 2> ends{};
  if (!child_signals_ || ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
  lifeline_.reset(ends[0]);
  const net::Descriptor inherited(ends[1]);
  callers_group_ = launch.callers_group;
  if (launch.callers_group == 0) own_group_ = make_group();
  if (own_group_ < 0) return false;
  tripwires_.begin(own_group_);
  // Should we be killed, the connection keeps the lock for those survivors whose mark the agent cannot see.
  const Child child = spawn(launch, own_group_ != 0 ? own_group_ : launch.callers_group,
                            {inherited.get(), claims_.interest().fd});
  child_ = child.pid;
  ran_ = child.ran;
  return child_ > 0;
}

void Supervisor::supervise() {
  for (;;) {
    wait(never);
    if (claims_.at(claim_).stage != Claim::Stage::held) {
      lose_lock();
      return;
    }
    if (command() == Command::kill) {
      // KILL cannot be passed on by its victim. The lock is kept until it has worked, however long that
      // takes.
      stop_command(never);
      return;
    }
    if (child_running_) continue;
    if (!has_descendants_ || !lifeline_) return;
    report(true);
  }
}

// Sleeps until something happens, and takes it in. The lease is judged after the reaping, so a command counts
// as having finished in time only if it did.
void Supervisor::wait(Time until) {
  std::array<pollfd, 4> watched{claims_.interest(),
                                {.fd = child_signals_.get(), .events = POLLIN},
                                {.fd = wrapper_.get(), .events = POLLIN},
                                {.fd = child_running_ ? -1 : lifeline_.get()}};
  await(watched, std::min({until, claims_.next_due(), tripwires_.due()}));
  if (watched[1].revents != 0) reap();
  if (watched[2].revents != 0) hear_wrapper();
  if (pollfd line{.fd = lifeline_.get()}; !child_running_ && ::poll(&line, 1, 0) > 0) lifeline_.reset();
  claims_.advance();
  if (now() >= tripwires_.due()) tripwires_.follow_descendants();
}

void Supervisor::hear_wrapper() {
  if (Relayed relayed; ::read(wrapper_.get(), &relayed, sizeof relayed) == sizeof relayed) {
    // The command has had what was sent to every process, or to the caller's group unless it has left that.
    const bool to_all = take_pending(relayed.signal) && relayed.witness != Relayed::Fate::spared;
    const bool to_its_group = relayed.witness == Relayed::Fate::hit && ::getpgid(child_) == callers_group_;
    if (!to_all && !to_its_group) pass_on(relayed.signal);
    return;
  }
  wrapper_.reset();
  if (verdict_pipe_) claims_.give(lease::Client::Abort{claim_});
}

// A request to end goes to the command's whole group, as from a terminal, or a shell would die and orphan the
// program that it was running. Other signals are messages to the command itself.
void Supervisor::pass_on(int signal) const {
  if (!child_running_) return;
  if (signal != SIGTERM && signal != SIGINT && signal != SIGHUP && signal != SIGQUIT) {
    ::kill(child_, signal);
    return;
  }
  const pid_t group = ::getpgid(child_);
  if (group == own_group_ || group == child_) {
    ::kill(-group, signal);
    return;
  }
  for (const Process& process : descendants()) {
    if (process.group == group) ::kill(process.pid, signal);
  }
}

void Supervisor::reap() {
  signalfd_siginfo ignored{};
  [[maybe_unused]] const ssize_t size = ::read(child_signals_.get(), &ignored, sizeof ignored);
  int status = 0;
  pid_t reaped = 0;
  while ((reaped = ::waitpid(-1, &status, WNOHANG)) > 0) {
    if (reaped != child_ || !child_running_) continue;
    child_running_ = false;
    verdict_.wait_status = status;
  }
  has_descendants_ = reaped == 0;
}

// KILL is repeated, since a process may fork between being listed and being killed.
void Supervisor::stop_command(Time give_up_at) {
  if (has_descendants_ && command() == Command::terminate) {
    signal_descendants(SIGTERM, own_group_);
    signal_descendants(SIGCONT, own_group_);
  }
  while (has_descendants_ && command() == Command::terminate) wait(never);
  for (Span pause = millisecond; has_descendants_ && now() < give_up_at;
       pause = std::min(2 * pause, second)) {
    if (child_running_) ::kill(child_, SIGKILL);
    signal_descendants(SIGKILL, own_group_);
    for (const Time again = now() + pause; has_descendants_ && now() < again;) wait(again);
  }
}

void Supervisor::lose_lock() {
  const Claim& claim = claims_.at(claim_);
  const bool lapsed = now() >= claim.ticket.valid_until;
  stop_command(std::max(claim.ticket.valid_until, now()) + second);

  std::string message = "lost the lock: " + claim.reason;
  if (has_descendants_) {
    message += ". These processes could not be stopped, and run on without it:";
    for (const Process& process : descendants()) message += " " + std::to_string(process.pid);
  } else {
    message += lapsed ? ". The command may have run on without it" : ". The command was stopped in time";
  }
  explain(unavailable_status, message);
  if (!has_descendants_) return;
  // If the lease comes back, it is better kept than released under them.
  report(true);
  stop_command(never);
}

void Supervisor::release() {
  tripwires_ = {};
  claims_.give(Release{.id = claim_, .confirm = true, .unused = !ran_});
  child_running_ = false;
  lifeline_.reset();
  for (const Time patience = now() + confirmation_wait; !claims_.idle();) {
    // If the agent is restarting, its next run is told, or others would wait out the lease.
    if (now() >= patience) report(true);
    wait(verdict_pipe_ ? patience : never);
  }
  report(false);
}

void Supervisor::explain(int status, const std::string& message) {
  verdict_.own_status = status;
  message.copy(verdict_.message.data(), verdict_.message.size() - 1);
}

void Supervisor::report(bool lingers) {
  if (!verdict_pipe_) return;
  verdict_.lingers = lingers;
  if (lingers) {
    claims_.linger();
    let_go_of_the_caller();
  }
  [[maybe_unused]] const ssize_t written = ::write(verdict_pipe_.get(), &verdict_, sizeof verdict_);
  verdict_pipe_.reset();
}

}  // namespace tacet::lock
