#pragma once

#include <cstdint>
#include <utility>

namespace tacet {

// Scrambles a number, one to one (the output function of SplitMix64, by Steele, Lea and Flood).
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// Seeded random numbers that are the same with every compiler, which <random>'s distributions are not.
class Random {
 public:
  // Each `stream` of one seed is an independent sequence: one for each trial, say.
  explicit constexpr Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(scramble(scramble(seed + step) + stream)) {}

  constexpr std::uint64_t next() { return scramble(state_ += step); }

  // Uniform in [0, bound), with a bias below bound / 2^64.
  constexpr std::uint64_t below(std::uint64_t bound) {
    return static_cast<std::uint64_t>((static_cast<__uint128_t>(next()) * bound) >> 64);
  }

  // Uniform in [low, high].
  constexpr std::uint64_t between(std::uint64_t low, std::uint64_t high) {
    return low + below(high - low + 1);
  }

  // Uniform in [0, 1).
  constexpr double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  constexpr bool chance(double probability) { return fraction() < probability; }

  constexpr void shuffle(auto& items) {
    for (auto left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15;
  std::uint64_t state_;
};

}  // namespace tacet
