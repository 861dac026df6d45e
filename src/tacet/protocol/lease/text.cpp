#include <array>
#include <charconv>
#include <cstddef>
#include <string_view>

#include "tacet/protocol/lease/messages.hpp"
#include "tacet/protocol/lease/types.hpp"

namespace tacet::lease {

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
  constexpr std::array names{"asking", "joining", "recovering", "voting", "stopped"};
  return names.at(static_cast<std::size_t>(phase));
}

}  // namespace tacet::lease
