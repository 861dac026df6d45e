#include "tacet/study/scale.hpp"

#include <algorithm>
#include <cmath>

namespace tacet::study {
namespace {

// As many labels as fit across a phone.
constexpr std::size_t most_ticks = 7;

}  // namespace

Scale::Scale(double least, double most, bool logarithmic) : logarithmic_(logarithmic) {
  if (logarithmic) {
    fit_logarithmic(least, most);
  } else {
    fit_linear(std::min(least, 0.0), most > least && most > 0 ? most : std::max(most, 1.0));
  }
}

void Scale::fit_linear(double least, double most) {
  const double rough = (most - least) / (most_ticks - 1);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * decade;
  for (const double factor : {5, 2, 1}) {
    if (factor * decade >= rough) step = factor * decade;
  }
  const auto first = static_cast<int>(std::floor(least / step));
  const auto last = static_cast<int>(std::ceil(most / step - 1e-9));
  for (int tick = first; tick <= last; ++tick) ticks_.push_back(tick * step);
  low_ = ticks_.front();
  high_ = ticks_.back();
}

void Scale::fit_logarithmic(double least, double most) {
  std::vector<double> round;
  for (auto exponent = static_cast<int>(std::floor(std::log10(least)));
       round.size() < 2 || round.back() < most; ++exponent) {
    for (const double factor : {1, 2, 5}) round.push_back(factor * std::pow(10, exponent));
  }
  const auto first = std::max(std::upper_bound(round.begin(), round.end(), least), round.begin() + 1) - 1;
  const auto last = std::lower_bound(round.begin(), round.end(), most);
  low_ = *first;
  high_ = std::max(*last, 2 * low_);
  const bool decades_only = last - first >= static_cast<std::ptrdiff_t>(most_ticks);
  for (auto tick = first; tick <= last; ++tick) {
    if (!decades_only || (tick - round.begin()) % 3 == 0) ticks_.push_back(*tick);
  }
}

double Scale::percent(double value) const {
  const double inside = std::clamp(value, low_, high_);
  return 100 *
         (logarithmic_ ? std::log(inside / low_) / std::log(high_ / low_) : (inside - low_) / (high_ - low_));
}

}  // namespace tacet::study
