#include "tacet/lock/command/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "tacet/net/descriptor.hpp"

namespace tacet::lock {
namespace {

// Scripts use the descriptors below this for their own redirections.
constexpr int first_spare_descriptor = 10;

iovec piece(const char* text) { return {.iov_base = const_cast<char*>(text), .iov_len = std::strlen(text)}; }

// This shares its parent's memory until the exec, so it makes only system calls.
[[noreturn]] void become(const Launch& launch, pid_t group, std::array<int, 2> handed_down, pid_t parent,
                         int failure) {
  bear(launch.mark);
  ::setpgid(0, group);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(unavailable_status);
  for (const int fd : handed_down) {
    if (!launch.close) ::fcntl(fd, F_DUPFD, first_spare_descriptor);
  }
  if (launch.ignores_children) ::signal(SIGCHLD, SIG_IGN);
  ::sigprocmask(SIG_SETMASK, &launch.signal_mask, nullptr);
  ::execvp(launch.arguments[0], launch.arguments.data());

  const std::array message{piece("tacet lock: cannot run "), piece(launch.arguments[0]), piece(": "),
                           piece(std::strerror(errno)), piece("\n")};
  [[maybe_unused]] ssize_t written = ::writev(STDERR_FILENO, message.data(), message.size());
  written = ::write(failure, "!", 1);
  ::_exit(cannot_run_status);
}

}  // namespace

pid_t make_group() {
  const pid_t leader = ::vfork();  // NOLINT(bugprone-unsafe-functions): it only exits.
  if (leader == 0) ::_exit(::setpgid(0, 0));
  return leader;
}

Child spawn(const Launch& launch, pid_t group, std::array<int, 2> handed_down) {
  const pid_t parent = ::getpid();
  // Shared memory will not do to report a failed exec, since sanitizers and emulators turn vfork into fork.
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return {.pid = -1};
  const net::Descriptor failure(ends[0]);
  net::Descriptor childs_end(ends[1]);
  // posix_spawn cannot ask for a signal on the parent's death, and fork would copy our page tables again.
  const pid_t child = ::vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) become(launch, group, handed_down, parent, ends[1]);
  if (child < 0) return {.pid = child};
  childs_end.reset();
  char sign = 0;
  return {.pid = child, .ran = ::read(failure.get(), &sign, 1) != 1};
}

}  // namespace tacet::lock
