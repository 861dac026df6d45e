#include "tacet/lock/command/wrapper.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "tacet/lock/command/process_tree.hpp"
#include "tacet/lock/command/supervisor.hpp"
#include "tacet/lock/command/witness.hpp"

namespace tacet::lock {
namespace {

constexpr int signal_status_base = 128;

// All but those of job control, which act on the wrapper as they do on the rest of its job.
sigset_t relayed_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGCHLD, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&signals, own);
  return signals;
}

// A terminal signals its whole foreground group, except that a hang-up goes to the session's leader.
bool reached_the_whole_group(const signalfd_siginfo& signal, const Launch& launch) {
  if (launch.callers_group == 0 || signal.ssi_code != SI_KERNEL) return false;
  if (signal.ssi_signo == SIGHUP) return ::getsid(0) != ::getpid();
  return signal.ssi_signo == SIGINT || signal.ssi_signo == SIGQUIT || signal.ssi_signo == SIGWINCH;
}

// The supervisor's descendants have come to us, and the agent keeps the lock until they are gone.
Finish clean_up_after_supervisor() {
  for (Span pause = millisecond;; pause = std::min(2 * pause, longest_sleep)) {
    signal_descendants(SIGKILL, 0);
    pid_t reaped = 0;
    while ((reaped = ::waitpid(-1, nullptr, WNOHANG)) > 0) {
    }
    if (reaped < 0) break;
    await({}, now() + pause);
  }
  return {.status = signal_status_base + SIGKILL,
          .message = "the process that watched the lease was killed, and so the command was too"};
}

Finish conclude(const Verdict& verdict, bool saw_interrupt) {
  if (verdict.own_status != 0) return {.status = verdict.own_status, .message = verdict.message.data()};
  if (WIFEXITED(verdict.wait_status)) return {.status = WEXITSTATUS(verdict.wait_status)};
  const int signal = WTERMSIG(verdict.wait_status);
  return {.status = signal_status_base + signal, .interrupted = saw_interrupt && signal == SIGINT};
}

// Passes signals on until there is a verdict. Returns whether the terminal sent an interrupt.
bool relay(const Launch& launch, int signals, int to_supervisor, int verdict_pipe) {
  const auto pass_on = [&](Relayed relayed) {
    ::send(to_supervisor, &relayed, sizeof relayed, MSG_NOSIGNAL | MSG_DONTWAIT);
  };
  bool saw_interrupt = false;
  for (Witness witness(launch.callers_group, pass_on);;) {
    std::array<pollfd, 3> watched{
        {{.fd = signals, .events = POLLIN}, {.fd = verdict_pipe, .events = POLLIN}, witness.interest()}};
    await(watched, witness.due(), 3600 * second);
    if (signalfd_siginfo signal{}; watched[0].revents != 0 && ::read(signals, &signal, sizeof signal) > 0) {
      if (reached_the_whole_group(signal, launch)) {
        saw_interrupt = saw_interrupt || signal.ssi_signo == SIGINT;
        pass_on({.signal = static_cast<unsigned char>(signal.ssi_signo), .witness = Relayed::Fate::hit});
      } else {
        witness.judge(static_cast<int>(signal.ssi_signo));
      }
    }
    if (watched[1].revents != 0) return saw_interrupt;
    witness.advance();
  }
}

Finish hear_verdict(pid_t supervisor, int verdict_pipe, bool saw_interrupt) {
  Verdict verdict;
  if (::read(verdict_pipe, &verdict, sizeof verdict) != sizeof verdict) return clean_up_after_supervisor();
  if (!verdict.lingers) ::waitpid(supervisor, nullptr, 0);
  return conclude(verdict, saw_interrupt);
}

}  // namespace

Finish run_under_lock(Claims& claims, ClaimId claim, Launch launch) {
  const auto cannot_start = [&] {
    const std::string why = net::error_text();
    claims.give(Release{.id = claim, .unused = true});
    return Finish{.status = cannot_run_status, .message = "cannot start a process: " + why};
  };
  if (net::Descriptor(::open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK)))
    launch.callers_group = ::getpgrp();
  launch.ignores_children = ::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  sigset_t all;
  sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, &launch.signal_mask);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);

  std::array<int, 2> line{};
  std::array<int, 2> verdict{};
  const sigset_t relayed = relayed_signals();
  const net::Descriptor signals(::signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals || ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line.data()) != 0 ||
      ::pipe2(verdict.data(), O_CLOEXEC) != 0) {
    return cannot_start();
  }
  // A job that a shell made for us is ours to kill, but a script's group is not. This trips only if both die.
  Tripwire job(launch.callers_group == ::getpid() ? -launch.callers_group : 0);
  const pid_t supervisor = ::fork();
  if (supervisor < 0) return cannot_start();
  if (supervisor == 0) {
    ::close(line[0]);
    ::close(verdict[0]);
    Supervisor(claims, claim, net::Descriptor(line[1]), net::Descriptor(verdict[1])).run(launch);
    job.disarm();
    ::_exit(0);
  }
  ::close(line[1]);
  ::close(verdict[1]);
  ::sigprocmask(SIG_SETMASK, &relayed, nullptr);
  return hear_verdict(supervisor, verdict[0], relay(launch, signals.get(), line[0], verdict[0]));
}

}  // namespace tacet::lock
