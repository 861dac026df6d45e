#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tacet::net {

// A host name or IP address, and a port.
struct Address {
  std::string host;  // In lower case, and without the brackets of an IPv6 address.
  std::uint16_t port = 0;

  // Reads `HOST:PORT` or `[IPV6]:PORT`. Throws UsageError.
  static Address parse(std::string_view text);

  // Reads addresses separated by commas or white space. Throws UsageError, also for an empty entry, which is
  // what an unset variable leaves behind.
  static std::vector<Address> parse_list(std::string_view text);
  static std::vector<Address> parse_list(const std::vector<std::string>& entries);

  std::string text() const;

  // True for `localhost`, 127.0.0.0/8 and `::1`. Asks no name server.
  bool is_loopback() const;

  // True for `0.0.0.0` and `::`, which listen on every interface.
  bool is_wildcard() const;

  friend std::strong_ordering operator<=>(const Address&, const Address&) = default;
};

}  // namespace tacet::net
