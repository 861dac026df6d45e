#include "tacet/check/model.hpp"

#include <array>

namespace tacet::check {

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"ok", "violation", "deadlock", "livelock", "incomplete"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::vector<std::string> numbered_names(std::size_t nodes) {
  std::vector<std::string> names(nodes);
  for (std::size_t node = 0; node < nodes; ++node) names[node] = std::to_string(node);
  return names;
}

}  // namespace tacet::check
