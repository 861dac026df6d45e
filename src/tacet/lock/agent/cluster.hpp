#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tacet/lock/member.hpp"
#include "tacet/net/address.hpp"

namespace tacet::lock {

// Who the members are, and which of them this agent is.
struct Cluster {
  // Throws UsageError for a configuration that is missing, unsafe or ambiguous.
  static Cluster from(const AgentConfig& config);

  bool is_standalone() const { return addresses.empty(); }

  std::vector<net::Address> addresses;  // Sorted, so that every host numbers them alike.
  std::vector<std::string> names;
  std::optional<std::uint32_t> self;  // None for a non-voting agent.
  std::optional<net::Address> listen;
};

// "a, b, c"
std::string join(const std::vector<std::string>& names);

std::string host_name();

}  // namespace tacet::lock
