#include "tacet/lock/local/socket_path.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include <cstdlib>

namespace tacet::lock {
namespace {

std::string user_directory() { return "/tmp/tacet-" + std::to_string(::geteuid()); }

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
  if (::geteuid() == 0 || ::access(system_socket, F_OK) == 0 || ::access(user_socket().c_str(), F_OK) != 0) {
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

net::Descriptor connect_to(const std::string& path) {
  const sockaddr_un address = socket_address(path);
  net::Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (socket && ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    return socket;
  }
  const int error = errno;
  if (struct stat file{};
      error == ECONNREFUSED && ::stat(path.c_str(), &file) == 0 && S_ISSOCK(file.st_mode)) {
    throw AgentAway("the agent at " + path + " has stopped");
  }
  throw NoAgent("no agent at " + path + " (" + net::error_text(error) + "); " +
                (error == EACCES ? "it admits only its owner and its --socket-group"
                                 : "start one with 'tacet agent', or name its socket with --socket"));
}

}  // namespace tacet::lock
