#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "tacet/base/fields.hpp"

namespace tacet {

// Nodes are numbered from 0.
using NodeId = std::uint32_t;
inline constexpr NodeId no_node = ~NodeId{0};

// A span of a driver's time.
using Ticks = std::uint64_t;

// A reading of a logical clock. A protocol may copy stamps, compare them and take next(), and nothing else:
// that is what lets the checker renumber them, to search runs that never end.
struct Stamp {
  std::uint64_t value = 0;
  TACET_FIELDS(value);

  Stamp next() const { return {value + 1}; }
  auto operator<=>(const Stamp&) const = default;
  friend std::string to_text(Stamp stamp) { return std::to_string(stamp.value); }
};

}  // namespace tacet
