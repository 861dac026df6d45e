#include "tacet/lock/agent/agent.hpp"

#include <grp.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cstdio>

#include "tacet/lock/local/socket_path.hpp"

namespace tacet::lock {
namespace {

gid_t find_group(const std::string& name) {
  group entry{};
  group* found = nullptr;
  std::vector<char> members(std::size_t{1} << 20U);
  ::getgrnam_r(name.c_str(), &entry, members.data(), members.size(), &found);
  if (found == nullptr) throw UsageError("--socket-group: there is no group '" + name + "'");
  return found->gr_gid;
}

// Only the socket of an agent that has ended may be replaced.
void check_replaceable(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return;
  if (!S_ISSOCK(status.st_mode)) throw UsageError(path + " exists and is not a socket");
  try {
    connect_to(path);
  } catch (const NoAgent&) {
    return;
  }
  throw UsageError("an agent is already serving " + path);
}

net::Descriptor listen_locally(const std::string& path, const std::string& group_name) {
  // The socket is made ready beside its place and then renamed, so that clients never find the place empty.
  const std::string draft = path + "~";
  const sockaddr_un address = socket_address(draft);
  const gid_t group = group_name.empty() ? 0 : find_group(group_name);
  const auto fail = [&](int error) {
    throw UsageError("cannot listen on " + path + ": " + net::error_text(error));
  };
  if (const std::size_t slash = path.rfind('/'); slash != std::string::npos) {
    if (const int error = make_directories(path.substr(0, slash + 1), S_IRWXU | S_IXGRP | S_IXOTH))
      fail(error);
  }
  if (path == user_socket()) check_user_directory();
  check_replaceable(path);
  check_replaceable(draft);
  ::unlink(draft.c_str());

  // Linux gives the file the mode of the unbound socket, so it is never open to others, even for a moment.
  net::Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket || ::fchmod(socket.get(), S_IRUSR | S_IWUSR) != 0 ||
      ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    fail(errno);
  }
  if (!group_name.empty() && (::chown(draft.c_str(), -1, group) != 0 ||
                              ::chmod(draft.c_str(), S_IRUSR | S_IWUSR | S_IRGRP | S_IWGRP) != 0)) {
    const std::string why = net::error_text();
    ::unlink(draft.c_str());
    throw UsageError("cannot give " + path + " to the group " + group_name + ": " + why);
  }
  if (::rename(draft.c_str(), path.c_str()) != 0) fail(errno);
  return socket;
}

}  // namespace

Agent::Agent(net::Loop& loop, const AgentConfig& config)
    : log_(config.log),
      driver_(loop, config, log_, [this](lease::Agent::Reply& reply) { clients_.pass_on(reply); }),
      clients_(loop, driver_, log_) {
  if (config.socket.empty()) return;
  acceptor_.emplace(loop, listen_locally(config.socket, config.socket_group),
                    [this](net::Descriptor socket) { clients_.attach(std::move(socket)); });
  log_.write("serving " + config.socket);
}

void Agent::stop() {
  // The socket's file stays. It tells new clients to wait for this agent, and not to turn to another.
  acceptor_.reset();
  driver_.stop();
  clients_.close();
  driver_.save();
  log_.write("stopped; holders keep their locks if an agent is back within half their lease");
}

}  // namespace tacet::lock
