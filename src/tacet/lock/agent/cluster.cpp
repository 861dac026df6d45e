#include "tacet/lock/agent/cluster.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "tacet/base/detail/random.hpp"
#include "tacet/lock/local/messages.hpp"
#include "tacet/lock/local/text.hpp"
#include "tacet/net/socket.hpp"

namespace tacet::lock {
namespace {

std::vector<net::Address> sorted_members(const AgentConfig& config) {
  std::vector<net::Address> members = net::Address::parse_list(config.peers);
  std::sort(members.begin(), members.end());
  if (members.empty()) {
    throw UsageError(
        "no cluster is configured: list the members with --peers, or use --standalone for locks that bind "
        "this host alone");
  }
  if (members.size() > lease::max_members) {
    throw UsageError("--peers lists " + std::to_string(members.size()) + " members, and the most is " +
                     std::to_string(lease::max_members) +
                     "; on further hosts leave out --listen, so that they do not vote");
  }
  if (const auto twice = std::adjacent_find(members.begin(), members.end()); twice != members.end()) {
    throw UsageError("--peers lists " + twice->text() + " twice");
  }
  std::ranges::for_each(members, require_dialable);
  return members;
}

std::string find_self(const Cluster& cluster, const std::string& advertise) {
  const net::Address wanted = advertise.empty() ? *cluster.listen : net::Address::parse(advertise);
  if (std::ranges::count(cluster.addresses, wanted) > 0) return wanted.text();
  std::vector<net::Address> candidates = cluster.addresses;
  std::erase_if(candidates, [&](const net::Address& member) {
    return !wanted.is_wildcard() || member.port != wanted.port;
  });
  candidates = net::on_this_machine(candidates);
  if (candidates.size() == 1) return candidates.front().text();
  throw UsageError("cannot tell which of --peers (" + join(cluster.names) + ") is this agent at " +
                   wanted.text() +
                   "; name it with --advertise, or leave out --listen for a non-voting agent");
}

void check_times(const AgentConfig& config) {
  constexpr Span day = 86'400 * second;
  if (config.max_lease.count() < shortest_lease || config.max_lease.count() > day) {
    throw UsageError("--max-lease is from " + seconds_text(shortest_lease) + " to " + seconds_text(day));
  }
  if (config.max_round_trip.count() < millisecond || config.max_round_trip.count() > default_lease / 2) {
    throw UsageError("--max-round-trip is from " + seconds_text(millisecond) + " to " +
                     seconds_text(default_lease / 2));
  }
}

}  // namespace

Cluster Cluster::from(const AgentConfig& config) {
  check_times(config);
  if (config.standalone) {
    if (!config.peers.empty() || !config.listen.empty() || !config.advertise.empty()) {
      throw UsageError(
          "--standalone has no other members, so it goes with none of --peers, --listen and --advertise");
    }
    return {.names = {"standalone"}, .self = "standalone"};
  }
  Cluster cluster{.addresses = sorted_members(config)};
  for (const net::Address& address : cluster.addresses) cluster.names.push_back(address.text());
  std::ranges::sort(cluster.names);
  if (!config.listen.empty()) {
    cluster.listen = net::Address::parse(config.listen);
    cluster.self = find_self(cluster, config.advertise);
  } else if (!config.advertise.empty()) {
    throw UsageError("--advertise needs --listen");
  }
  return cluster;
}

void require_dialable(const net::Address& address) {
  if (address.is_wildcard() || address.port == 0)
    throw UsageError("nobody can dial a member at " + address.text());
}

std::uint64_t digest(std::string_view text) {
  std::uint64_t sum = 0;
  for (const char c : text) sum = scramble(sum + static_cast<unsigned char>(c));
  return sum | 1U;
}

std::string join(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text.append(text.empty() ? "" : ", ").append(name);
  return text;
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace tacet::lock
