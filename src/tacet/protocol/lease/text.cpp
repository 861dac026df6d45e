#include <array>
#include <charconv>
#include <cstddef>
#include <string_view>

#include "tacet/base/detail/describe.hpp"
#include "tacet/protocol/lease/messages.hpp"
#include "tacet/protocol/lease/types.hpp"

namespace tacet::lease {
namespace {

// The first `usual` fields, and those of the rest that do not have their defaults.
template <class T>
Variables telling_fields(const T& value, std::size_t usual) {
  static const Variables defaults = variables_of(T{});
  Variables fields = variables_of(value);
  for (std::size_t i = fields.size(); i-- > usual;) {
    if (fields[i] == defaults[i]) fields.erase(fields.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return fields;
}

template <class Kind>
std::string message_text(const Kind& message, std::size_t usual) {
  return std::string(Kind::kind) + ' ' + join_variables(telling_fields(message, usual));
}

}  // namespace

std::string to_text(const Request& request) { return message_text(request, 10); }
std::string to_text(const Vote& vote) { return message_text(vote, 5); }
std::string to_text(const Report& report) { return message_text(report, 8); }

std::string to_text(const StandingVote& vote) {
  constexpr std::size_t usual = 7;
  std::vector<std::string> parts;
  for (const auto& [name, value] : telling_fields(vote, usual))
    parts.push_back(parts.size() < usual ? value : std::string(name).append("=").append(value));
  return detail::bracket('(', parts, ')');
}

std::string to_text(const Membership& membership) {
  std::vector<std::string> seats;
  seats.reserve(membership.seats.size());
  for (const Seat& seat : membership.seats)
    seats.push_back(seat.address + '=' + std::to_string(seat.identity));
  return (membership.formed() ? std::to_string(membership.version) : "unformed") + ':' +
         detail::bracket('[', seats, ']');
}

std::string to_text(const Greeting& greeting) {
  return "greeting " + join_variables({{"membership", describe(greeting.membership)},
                                       {"phase", describe(greeting.phase)},
                                       {"occupants", describe(greeting.occupants)},
                                       {"verdict", describe(greeting.verdict)}});
}

std::string_view to_text(Standing standing) {
  constexpr std::array names{"sure", "contested", "doubtful", "lapsed", "followed"};
  return names.at(static_cast<std::size_t>(standing));
}

std::string_view to_text(Verdict verdict) {
  constexpr std::array names{"unknown", "unverified",  "member",   "guest", "heir",
                             "foreign", "other-peers", "replaced", "taken", "contested"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string seconds_text(Span span) {
  std::array<char, 32> text{};
  const double seconds = static_cast<double>(span) / second;
  char* const end =
      std::to_chars(text.data(), text.data() + text.size(), seconds, std::chars_format::general, 9).ptr;
  return std::string(text.data(), end) + " s";
}

std::string_view to_text(Mode mode) { return mode == Mode::shared ? "shared" : "exclusive"; }

std::string_view to_text(Intent intent) {
  constexpr std::array names{"wait-quietly", "wait", "attempt", "probe"};
  return names.at(static_cast<std::size_t>(intent));
}

std::string_view to_text(Phase phase) {
  constexpr std::array names{"asking", "joining", "recovering", "voting", "stopped", "refused"};
  return names.at(static_cast<std::size_t>(phase));
}

}  // namespace tacet::lease
