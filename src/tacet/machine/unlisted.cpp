#include "tacet/machine/detail/unlisted.hpp"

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

}  // namespace tacet::detail
