#include "tacet/lock/command/tripwire.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <csignal>
#include <set>

#include "tacet/lock/command/process_tree.hpp"

namespace tacet::lock {
namespace {

constexpr Span first_look = 5 * millisecond;

// Each takes two descriptors, and some must be left with which to reach the agent and to read /proc.
std::size_t most_tripwires() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur / 4;
}

}  // namespace

// fcntl(2): a socket with O_ASYNC signals its owner when its peer closes. Either end may be the first to. The
// owner is remembered by identity, so a later process with the same number is safe.
Tripwire::Tripwire(pid_t target) {
  std::array<int, 2> ends{};
  if (target == 0 || ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  ends_ = {net::Descriptor(ends[0]), net::Descriptor(ends[1])};
  for (const int end : ends) {
    ::fcntl(end, F_SETOWN, target);
    ::fcntl(end, F_SETSIG, SIGKILL);
    ::fcntl(end, F_SETFL, O_ASYNC);
  }
}

void Tripwire::disarm() {
  for (const net::Descriptor& end : ends_) {
    if (end) ::fcntl(end.get(), F_SETOWN, 0);
  }
}

void Tripwires::begin(pid_t group) {
  group_ = group;
  began_ = now();
  due_ = began_ + first_look;
  by_target_.try_emplace(-group, -group);
}

void Tripwires::follow_descendants() {
  const Glance glance = glance_at_descendants();
  const pid_t session = ::getsid(0);
  std::set<pid_t> targets{-group_};
  for (const Process& process : glance.descendants) {
    // A whole group is safer, since it takes in what is forked later, but only if the command made it.
    const bool made = process.group == process.pid || process.session != session;
    targets.insert(made || targets.contains(-process.group) ? -process.group : process.pid);
  }
  std::erase_if(by_target_, [](const auto& entry) { return ::kill(entry.first, 0) != 0 && errno == ESRCH; });
  static const std::size_t most = most_tripwires();
  for (const pid_t target : targets) {
    if (by_target_.size() < most) by_target_.try_emplace(target, target);
  }
  // Often while the command is young, and never so often that a large one pays for it.
  const Span pause = std::clamp<Span>((now() - began_) / 4, first_look, longest_sleep);
  due_ = now() + std::max(pause, glance.threads * millisecond);
}

}  // namespace tacet::lock
