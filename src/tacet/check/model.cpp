#include "tacet/check/model.hpp"

#include <array>

namespace tacet::check {

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"ok", "violation", "deadlock", "livelock", "incomplete"};
  return names.at(static_cast<std::size_t>(verdict));
}

}  // namespace tacet::check
