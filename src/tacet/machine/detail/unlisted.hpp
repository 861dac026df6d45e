#pragma once

// Watches the members that a machine's TACET_FIELDS leaves out, by their bytes.

#include <cstddef>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

#include "tacet/base/fields.hpp"

namespace tacet::detail {

template <class T>
void clear_listed(const T& value, const std::byte* start, std::span<std::byte> mask) {
  const auto offset = static_cast<std::size_t>(reinterpret_cast<const std::byte*>(&value) - start);
  if constexpr (HasFields<T>) {
    std::apply([&](const auto&... fields) { (clear_listed(fields, start, mask), ...); }, value.fields());
  } else if (offset < mask.size() && !std::is_empty_v<T>) {
    std::memset(&mask[offset], 0, sizeof(T));
  }
}

// The bits of an M that belong to a member which is not listed. Only GCC tells members from padding, which an
// assignment may change, so with another compiler there are none.
template <class M>
std::vector<std::byte> unlisted_bits([[maybe_unused]] const M& machine) {
  std::vector<std::byte> mask(sizeof(M));
#if __has_builtin(__builtin_clear_padding)
  M probe = machine;
  std::vector<std::byte> intact(sizeof(M));
  void* const bytes = &probe;
  std::memcpy(intact.data(), bytes, sizeof(M));
  std::memset(bytes, 0xff, sizeof(M));
  __builtin_clear_padding(&probe);
  std::memcpy(mask.data(), bytes, sizeof(M));
  std::memcpy(bytes, intact.data(), sizeof(M));
  clear_listed(machine, reinterpret_cast<const std::byte*>(&machine), mask);
#endif
  return mask;
}

// Throws BrokenInvariant if `act` changes one of those bits.
void watch_unlisted(const void* machine, std::span<const std::byte> mask, const std::function<void()>& act);

// Throws BrokenInvariant if there is any such bit: a member of a message would not travel.
void require_none(std::span<const std::byte> mask, std::string_view kind);

template <class Kind>
void require_all_listed(const Kind& message) {
  if constexpr (HasFields<Kind>) {
    static const std::vector<std::byte> unlisted = unlisted_bits(message);
    require_none(unlisted, Kind::kind);
  }
}

}  // namespace tacet::detail
