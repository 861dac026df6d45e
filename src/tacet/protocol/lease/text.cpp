#include <array>
#include <cstddef>
#include <cstdio>
#include <string_view>

#include "tacet/protocol/lease/messages.hpp"
#include "tacet/protocol/lease/types.hpp"

namespace tacet::lease {

std::string seconds_text(Span span) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.9g s", static_cast<double>(span) / second);
  return text.data();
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
