#include "tacet/net/address.hpp"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <sstream>

#include "tacet/base/error.hpp"

namespace tacet::net {
namespace {

constexpr std::size_t longest_host = 253;  // RFC 1035.
constexpr std::string_view white_space = " \t\r\n";

[[noreturn]] void refuse(std::string_view text, std::string_view why) {
  throw UsageError("'" + std::string(text) + "' is not HOST:PORT: " + std::string(why));
}

bool fits_in_host(unsigned char c) {
  return std::isalnum(c) != 0 ||
         std::string_view(".-_:%").find(static_cast<char>(c)) != std::string_view::npos;
}

}  // namespace

Address Address::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) refuse(text, "it has no port");

  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find(':') != std::string_view::npos) {
    refuse(text, "an IPv6 address goes in brackets, as in [::1]:7600");
  }
  if (host.empty()) refuse(text, "it has no host");
  if (host.size() > longest_host || !std::all_of(host.begin(), host.end(), fits_in_host)) {
    refuse(text, "the host is neither a name nor an IP address");
  }

  Address address{.host = std::string(host)};
  for (char& c : address.host) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data() + colon + 1, last, address.port);
  if (error != std::errc{} || end != last) refuse(text, "the port is not a number from 0 to 65535");
  return address;
}

std::vector<Address> Address::parse_list(std::string_view text) {
  if (text.find_first_not_of(white_space) == std::string_view::npos) return {};
  return parse_list(std::vector{std::string(text)});
}

std::vector<Address> Address::parse_list(const std::vector<std::string>& entries) {
  std::string text;
  for (const std::string& entry : entries) text += entry + ",";
  std::vector<Address> addresses;
  std::istringstream list(text);
  std::size_t place = 1;
  for (std::string entry; std::getline(list, entry, ','); ++place) {
    if (entry.find_first_not_of(white_space) == std::string::npos) {
      text.pop_back();
      throw UsageError("entry " + std::to_string(place) + " of the list of peers '" + text +
                       "' is empty: is a variable unset, or is there a comma too many?");
    }
    std::istringstream words(entry);
    for (std::string word; words >> word;) addresses.push_back(parse(word));
  }
  return addresses;
}

std::string Address::text() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return (ipv6 ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

bool Address::is_loopback() const {
  in_addr ipv4{};
  if (inet_pton(AF_INET, host.c_str(), &ipv4) == 1) {
    return ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  return host == "localhost" || host == "::1";
}

bool Address::is_wildcard() const { return host == "0.0.0.0" || host == "::"; }

}  // namespace tacet::net
