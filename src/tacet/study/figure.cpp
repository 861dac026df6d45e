#include "tacet/study/figure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tacet::study {
namespace {

int decimals_for(double number) {
  if (number == 0 || !std::isfinite(number)) return 0;
  return std::clamp(2 - static_cast<int>(std::floor(std::log10(std::abs(number)))), 0, 6);
}

std::string with_decimals(double number, int decimals) {
  std::string text = fmt::format("{:.{}f}", number, decimals);
  const std::size_t first_digit = number < 0 ? 1 : 0;
  for (std::size_t at = std::min(text.find('.'), text.size()); at > first_digit + 3; at -= 3) {
    text.insert(text.begin() + static_cast<std::ptrdiff_t>(at - 3), ',');
  }
  return text;
}

}  // namespace

std::string to_text(double number) {
  std::string text = with_decimals(number, decimals_for(number));
  if (text.find('.') == std::string::npos) return text;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

std::string to_text(Estimate estimate) {
  if (!(estimate.ci95 > std::abs(estimate.mean) * 1e-9)) return to_text(estimate.mean);
  // Enough places for the interval's first digit.
  const int decimals = std::max(decimals_for(estimate.mean), decimals_for(estimate.ci95) - 2);
  return with_decimals(estimate.mean, decimals) + "\u00a0±\u00a0" + with_decimals(estimate.ci95, decimals);
}

}  // namespace tacet::study
