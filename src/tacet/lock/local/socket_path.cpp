#include "tacet/lock/local/socket_path.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include <cstdlib>

namespace tacet::lock {
namespace {

std::string user_directory() { return "/tmp/tacet-" + std::to_string(::geteuid()); }

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

// In this order, no moment of an agent's start looks like its absence.
bool has_agent(const std::string& path) {
  return exists(path) || exists(starting_marker(path)) || exists(path);
}

}  // namespace

std::string user_socket() { return user_directory() + "/agent.sock"; }

void check_user_directory() {
  struct stat status{};
  if (::lstat(user_directory().c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      status.st_uid != ::geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw UsageError(user_directory() +
                     " is not a directory of this user's alone; name another socket with --socket");
  }
}

std::string find_socket(const std::string& given) {
  if (!given.empty()) return given;
  if (const char* const set = std::getenv("TACET_SOCKET"); set != nullptr && *set != '\0') return set;
  // The system's comes first, or a forgotten trial agent would grant locks that the cluster knows nothing of.
  if (::geteuid() == 0 || has_agent(system_socket) || !has_agent(user_socket())) {
    return system_socket;
  }
  check_user_directory();
  return user_socket();
}

sockaddr_un socket_address(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    throw UsageError("the socket path " + path + " is longer than the system's limit of " +
                     std::to_string(sizeof address.sun_path - 1) + " bytes");
  }
  path.copy(address.sun_path, path.size());
  return address;
}

net::Descriptor try_to_connect(const std::string& path) {
  const sockaddr_un address = socket_address(path);
  net::Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (socket && ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    const int error = errno;
    socket.reset();
    errno = error;
  }
  return socket;
}

net::Descriptor connect_to(const std::string& path) {
  if (net::Descriptor socket = try_to_connect(path)) return socket;
  if (exists(starting_marker(path))) throw AgentAway("the agent at " + path + " is starting");
  if (net::Descriptor socket = try_to_connect(path)) return socket;  // It may have been, a moment ago.
  const int error = errno;
  if (error == EAGAIN) throw AgentAway("the agent at " + path + " takes no more connections");
  if (struct stat file{};
      error == ECONNREFUSED && ::stat(path.c_str(), &file) == 0 && S_ISSOCK(file.st_mode)) {
    throw AgentAway("the agent at " + path + " has stopped");
  }
  throw NoAgent("no agent at " + path + " (" + net::error_text(error) + "); " +
                (error == EACCES ? "it admits only its owner and its --socket-group"
                                 : "start one with 'tacet agent', or name its socket with --socket"));
}

}  // namespace tacet::lock
