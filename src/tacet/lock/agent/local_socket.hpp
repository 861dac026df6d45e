#pragma once

// The socket on which an agent serves its host. An empty `group` admits the agent's user alone.

#include <string>

#include "tacet/net/descriptor.hpp"

namespace tacet::lock {

// Makes what is missing of the way to `path`, so that `group` can pass whatever the umask. Throws UsageError.
void make_socket_directory(const std::string& path, const std::string& group);

// Replaces the socket of an agent that has ended, and no other file. Throws UsageError.
net::Descriptor listen_locally(const std::string& path, const std::string& group);

}  // namespace tacet::lock
