#include "tacet/sim/detail/delay.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "tacet/base/error.hpp"

namespace tacet::sim {
namespace {

constexpr int mean_bits = 8;
constexpr double shortest_mean = 1e-12;
constexpr double longest_mean = 1e12;
constexpr double longest_ticks = 0x1p52;
// 53 random bits give no exponential draw above 53 ln 2 times the mean.
constexpr Ticks exponential_tail = 37;

// A power of two, so that converting to units is exact.
double resolution(double mean) {
  if (std::isnan(mean) || mean < shortest_mean || mean > longest_mean) {
    throw UsageError(
        fmt::format("a mean delay must be from {} to {}, not {}", shortest_mean, longest_mean, mean));
  }
  return std::ldexp(1.0, mean_bits - std::ilogb(mean));
}

bool read_number(std::string_view text, double& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end();
}

}  // namespace

Delay::Delay(double mean, std::string text)
    : ticks_per_unit_(resolution(mean)), mean_(to_ticks(mean)), low_(mean_), text_(std::move(text)) {}

Delay::Delay() : Delay(1, "unit") {}

Delay Delay::uniform(double low, double high) {
  if (low < 0 || low > high) {
    throw UsageError(fmt::format("uniform:A:B needs 0 <= A <= B, not {} and {}", low, high));
  }
  Delay delay((low + high) / 2, fmt::format("uniform:{}:{}", low, high));
  delay.low_ = std::max<Ticks>(1, delay.to_ticks(low));
  delay.choices_ = delay.to_ticks(high) - delay.low_ + 1;
  return delay;
}

Delay Delay::exponential(double mean) {
  Delay delay(mean, fmt::format("exponential:{}", mean));
  delay.exponential_ = true;
  return delay;
}

Delay Delay::parse(std::string_view text) {
  if (text == "unit") return {};
  const std::string_view arguments = text.substr(text.find(':') + 1);
  const std::size_t colon = arguments.find(':');
  double first = 0;
  double second = 0;
  if (text.starts_with("exponential:") && read_number(arguments, first)) return exponential(first);
  if (text.starts_with("uniform:") && colon != std::string_view::npos &&
      read_number(arguments.substr(0, colon), first) && read_number(arguments.substr(colon + 1), second)) {
    return uniform(first, second);
  }
  throw UsageError(fmt::format("'{}' is not a delay: use unit, uniform:A:B or exponential:MEAN", text));
}

Ticks Delay::longest() const { return exponential_ ? exponential_tail * mean_ : low_ + choices_ - 1; }

Ticks Delay::to_ticks(double units) const {
  const double ticks = std::round(units * ticks_per_unit_);
  if (std::isnan(ticks) || ticks < 0 || ticks > longest_ticks) {
    throw UsageError(
        fmt::format("a time must be from 0 to {:g}, not {}", longest_ticks / ticks_per_unit_, units));
  }
  return static_cast<Ticks>(ticks);
}

Ticks Delay::draw_exponential(Random& random) const {
  const double above_zero = 1 - random.fraction();
  // Rounded without a call.
  const auto halves = static_cast<std::int64_t>(-2 * std::log(above_zero) * static_cast<double>(mean_));
  return std::max<Ticks>(1, (halves + 1) / 2);
}

void Delay::draw_many(Random& random, std::span<std::uint32_t> delays) const {
  // The copy stays in a register.
  Random own = random;
  for (std::uint32_t& delay : delays) delay = static_cast<std::uint32_t>(draw(own));
  random = own;
}

}  // namespace tacet::sim
