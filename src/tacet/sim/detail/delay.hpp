#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "tacet/base/detail/random.hpp"
#include "tacet/machine/detail/types.hpp"

namespace tacet::sim {

// How long a message is in transit. It also fixes the clock's resolution: the mean delay is 256 to 512
// ticks whatever its unit, which keeps nearly every event inside the Timetable's windows.
class Delay {
 public:
  // Every message takes exactly one unit of time.
  Delay();
  static Delay uniform(double low, double high);
  static Delay exponential(double mean);
  // Reads `unit`, `uniform:A:B` or `exponential:MEAN`. Throws UsageError.
  static Delay parse(std::string_view text);

  // At least one tick, so that an effect always follows its cause.
  Ticks draw(Random& random) const {
    if (exponential_) return draw_exponential(random);
    return low_ + random.below(choices_);
  }

  void draw_many(Random& random, std::span<std::uint32_t> delays) const;

  Ticks mean() const { return mean_; }
  bool fixed() const { return !exponential_ && choices_ == 1; }
  // No draw is longer.
  Ticks longest() const;
  // Throws UsageError for a time that is negative or too long for the clock.
  Ticks to_ticks(double units) const;
  double to_units(Ticks ticks) const { return static_cast<double>(ticks) / ticks_per_unit_; }
  // What parse() reads back as this delay.
  const std::string& text() const { return text_; }

 private:
  Delay(double mean, std::string text);
  Ticks draw_exponential(Random& random) const;

  double ticks_per_unit_;
  Ticks mean_;
  Ticks low_;
  std::uint64_t choices_ = 1;
  bool exponential_ = false;
  std::string text_;
};

}  // namespace tacet::sim
