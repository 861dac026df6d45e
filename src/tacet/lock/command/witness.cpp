#include "tacet/lock/command/witness.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <string>

namespace tacet::lock {
namespace {

using Fate = Relayed::Fate;

constexpr std::array requests_to_end{SIGTERM, SIGINT, SIGHUP};

// Whoever signals every process gets from one to the next within this.
constexpr Span sweep = 200 * millisecond;

}  // namespace

void Witness::judge(int signal) {
  Relayed relayed{.signal = static_cast<unsigned char>(signal)};
  if (std::ranges::count(requests_to_end, signal) == 0) return pass_on_(relayed);
  if (std::ranges::any_of(doubts_, [&](const Doubt& doubt) { return doubt.relayed.signal == signal; }))
    return;
  const bool just_died = now() < signalled_at_ + sweep;
  if (pid_ == 0 || just_died)
    relayed.witness = just_died && signal == last_signal_ ? Fate::hit : Fate::absent;
  doubts_.push_back({relayed, now()});
}

Time Witness::due() const {
  return std::min(start_at_, doubts_.empty() ? never : doubts_.front().at + sweep);
}

void Witness::advance() {
  if (int status = 0; pid_ != 0 && ::waitpid(pid_, &status, WNOHANG) == pid_) {
    pid_ = 0;
    line_.reset();
    last_signal_ = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (last_signal_ != 0) start_at_ = signalled_at_ = now();
    for (auto& [relayed, at] : doubts_) {
      if (relayed.witness != Fate::hit)
        relayed.witness = relayed.signal == last_signal_ ? Fate::hit : Fate::absent;
    }
  }
  if (now() >= start_at_) start();
  for (; !doubts_.empty() && now() >= doubts_.front().at + sweep; doubts_.pop_front()) {
    pass_on_(doubts_.front().relayed);
  }
}

void Witness::start() {
  start_at_ = never;
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  line_.reset(ends[0]);
  const net::Descriptor input(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream <= STDERR_FILENO; ++stream)
    posix_spawn_file_actions_adddup2(&actions, input.get(), stream);

  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  for (const int signal : requests_to_end) sigdelset(&signals, signal);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setpgroup(&attributes, group_);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  std::string name = "cat";
  const std::array<char*, 2> arguments{name.data(), nullptr};
  if (::posix_spawn(&pid_, "/bin/cat", &actions, &attributes, arguments.data(), &arguments.back()) != 0) {
    pid_ = 0;
    line_.reset();
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
}

Witness::~Witness() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

}  // namespace tacet::lock
