#include "tacet/protocol/termination/detail/totals.hpp"

#include <cmath>
#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::termination {
namespace {

template <class T>
T as(const Number& number) {
  return number_or_identity<T>(number, Reduce::sum);
}

double combine_reals(Reduce reduce, double a, double b) {
  if (reduce == Reduce::min) return std::fmin(a, b);
  if (reduce == Reduce::max) return std::fmax(a, b);
  return reduce == Reduce::sum ? a + b : a * b;
}

std::uint64_t combine_bits(Reduce reduce, std::uint64_t a, std::uint64_t b) {
  if (reduce == Reduce::bit_and) return a & b;
  if (reduce == Reduce::bit_or) return a | b;
  if (reduce == Reduce::bit_xor) return a ^ b;
  return reduce == Reduce::sum ? a + b : a * b;
}

// Orders integers of either kind.
std::pair<bool, std::uint64_t> order_of(const Number& number) {
  const auto* with_sign = std::get_if<std::int64_t>(&number);
  return {with_sign == nullptr || *with_sign >= 0, as<std::uint64_t>(number)};
}

Number combine(Reduce reduce, const Number& a, const Number& b) {
  if (std::holds_alternative<double>(a) || std::holds_alternative<double>(b)) {
    return combine_reals(reduce, as<double>(a), as<double>(b));
  }
  if (reduce == Reduce::min) return order_of(b) < order_of(a) ? b : a;
  if (reduce == Reduce::max) return order_of(a) < order_of(b) ? b : a;
  const std::uint64_t bits = combine_bits(reduce, as<std::uint64_t>(a), as<std::uint64_t>(b));
  if (std::holds_alternative<std::uint64_t>(a) && std::holds_alternative<std::uint64_t>(b)) return bits;
  return static_cast<std::int64_t>(bits);
}

}  // namespace

void Totals::add(Reduce reduce, std::uint32_t slot, Number value) {
  if (reduce > Reduce::bit_xor) throw UsageError("unknown reduction");
  if (reduce >= Reduce::bit_and && std::holds_alternative<double>(value)) {
    throw UsageError("a bitwise reduction needs integers");
  }
  const auto [cell, is_new] = cells_.try_emplace({reduce, slot}, value);
  if (!is_new) cell->second = combine(reduce, cell->second, value);
}

void Totals::merge(const Totals& other) {
  for (const auto& [key, value] : other.cells_) add(key.first, key.second, value);
}

std::optional<Number> Totals::find(Reduce reduce, std::uint32_t slot) const {
  const auto cell = cells_.find({reduce, slot});
  return cell == cells_.end() ? std::nullopt : std::optional(cell->second);
}

}  // namespace tacet::termination
