#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "tacet/base/fields.hpp"

namespace tacet {

// How the ranks' contributions are combined. Integer sums and products wrap at 64 bits.
enum class Reduce : std::uint8_t { sum, product, min, max, bit_and, bit_or, bit_xor };

}  // namespace tacet

namespace tacet::termination {

// Numbers of different kinds combine as floating point if either is, and otherwise as signed if either is.
using Number = std::variant<std::int64_t, std::uint64_t, double>;

template <class T>
  requires std::is_arithmetic_v<T>
Number to_number(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<double>(value);
  } else if constexpr (std::is_signed_v<T>) {
    return static_cast<std::int64_t>(value);
  } else {
    return static_cast<std::uint64_t>(value);
  }
}

// The number as a T or, if there is none, the value that `reduce` leaves any T unchanged by.
template <class T>
  requires std::is_arithmetic_v<T>
T number_or_identity(const std::optional<Number>& number, Reduce reduce) {
  using Limits = std::numeric_limits<T>;
  if (number) return std::visit([](auto value) { return static_cast<T>(value); }, *number);
  if (reduce == Reduce::min) return Limits::has_infinity ? Limits::infinity() : Limits::max();
  if (reduce == Reduce::max)
    return Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::min();
  if (reduce == Reduce::bit_and) return static_cast<T>(-1);
  return static_cast<T>(reduce == Reduce::product ? 1 : 0);
}

// Reductions in progress. Each names its operation, so the nodes need not agree on them beforehand.
class Totals {
 public:
  // Throws UsageError for a bitwise operation on a floating-point number.
  void add(Reduce reduce, std::uint32_t slot, Number value);
  void merge(const Totals& other);
  std::optional<Number> find(Reduce reduce, std::uint32_t slot) const;
  void clear() { cells_.clear(); }

 private:
  std::map<std::pair<Reduce, std::uint32_t>, Number> cells_;  // By operation and slot.

 public:
  TACET_FIELDS(cells_);
};

}  // namespace tacet::termination
