#pragma once

#include <string>

#include "tacet/net/descriptor.hpp"

namespace tacet::lock {

// The socket on which an agent serves its host. Both calls throw UsageError.
class LocalSocket {
 public:
  // Makes what is missing of the way to `path`, so that `group` can pass whatever the umask. An empty `group`
  // admits the agent's user alone.
  LocalSocket(std::string path, std::string group);

  // Replaces the socket of an agent that has ended, and no other file.
  net::Descriptor listen() const;

 private:
  std::string path_;
  std::string group_;
};

}  // namespace tacet::lock
