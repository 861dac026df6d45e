#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tacet/lock/member.hpp"
#include "tacet/net/address.hpp"

namespace tacet::lock {

// Who the members are by this agent's options, and which of them it is.
struct Cluster {
  // Throws UsageError for a configuration that is missing, unsafe or ambiguous.
  static Cluster from(const AgentConfig& config);

  bool is_standalone() const { return addresses.empty(); }

  std::vector<net::Address> addresses;
  std::vector<std::string> names;  // Sorted.
  std::string self;                // Empty for a non-voting agent.
  std::optional<net::Address> listen;
};

// Throws UsageError for an address that cannot be a member's.
void require_dialable(const net::Address& address);

// The same in every release, since identities are made of it. It is never 0.
std::uint64_t digest(std::string_view text);

// "a, b, c"
std::string join(const std::vector<std::string>& names);

std::string host_name();

}  // namespace tacet::lock
