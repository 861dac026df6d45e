#pragma once

// Where clients find their agent. No default depends on the environment, since cron gives a job none.

#include <sys/un.h>

#include <string>

#include "tacet/lock/detail/errors.hpp"
#include "tacet/net/descriptor.hpp"

namespace tacet::lock {

inline constexpr const char* system_socket = "/run/tacet/agent.sock";

// The default of an agent that does not run as root.
std::string user_socket();

// Throws UsageError unless the directory of user_socket() belongs to this user alone.
void check_user_directory();

// `given`; else $TACET_SOCKET; else the system's agent if there is one, and otherwise this user's own.
std::string find_socket(const std::string& given);

// Throws UsageError if `path` is too long.
sockaddr_un socket_address(const std::string& path);

// A file that is there, and locked, while an agent replaces the socket at `path`.
inline std::string starting_marker(const std::string& path) { return path + ".starting"; }

// Never blocks. Sets errno if it fails.
net::Descriptor try_to_connect(const std::string& path);

// The socket has an agent, which is restarting or has too many callers to take another yet.
struct AgentAway : NoAgent {
  using NoAgent::NoAgent;
};

// Never blocks. Throws NoAgent, or AgentAway.
net::Descriptor connect_to(const std::string& path);

}  // namespace tacet::lock
