#include "tacet/sim/detail/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace tacet::sim {
namespace {

// The 97.5th percentile of Student's t, to three decimals.
double student_t(std::uint64_t degrees) {
  constexpr std::array first{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228};
  if (degrees <= first.size()) return first.at(degrees - 1);
  // Fisher's expansion about the normal percentile (Abramowitz and Stegun, 26.7.5).
  const double inverse = 1 / static_cast<double>(degrees);
  return 1.959964 + (inverse * (2.372272 + (inverse * (2.822499 + (inverse * 2.555850)))));
}

}  // namespace

void Summary::add(double value) {
  min_ = count_ == 0 ? value : std::min(min_, value);
  max_ = count_ == 0 ? value : std::max(max_, value);
  ++count_;
  sum_ += value;
  const double deviation = value - running_mean_;
  running_mean_ += deviation / static_cast<double>(count_);
  squared_deviations_ += deviation * (value - running_mean_);
}

double Summary::ci95() const {
  if (count_ < 2) return std::numeric_limits<double>::quiet_NaN();
  const auto n = static_cast<double>(count_);
  return student_t(count_ - 1) * std::sqrt(squared_deviations_ / (n - 1) / n);
}

}  // namespace tacet::sim
