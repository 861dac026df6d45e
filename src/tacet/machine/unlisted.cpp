#include "tacet/machine/detail/unlisted.hpp"

#include <algorithm>

#include "tacet/base/error.hpp"

namespace tacet::detail {

void watch_unlisted(const void* machine, std::span<const std::byte> mask, const std::function<void()>& act) {
  const std::span now(static_cast<const std::byte*>(machine), mask.size());
  const std::vector<std::byte> before(now.begin(), now.end());
  act();
  for (std::size_t i = 0; i < mask.size(); ++i) {
    if (mask[i] == std::byte{0} || ((before[i] ^ now[i]) & mask[i]) == std::byte{0}) continue;
    throw BrokenInvariant("this step changes a member that TACET_FIELDS does not list (at byte " +
                          std::to_string(i) + " of the machine's " + std::to_string(mask.size()) +
                          "); list every member that changes");
  }
}

void require_none(std::span<const std::byte> mask, std::string_view kind) {
  if (std::ranges::all_of(mask, [](std::byte bits) { return bits == std::byte{0}; })) return;
  throw BrokenInvariant("the message '" + std::string(kind) +
                        "' has a member that its TACET_FIELDS does not list, and which would not arrive");
}

}  // namespace tacet::detail
