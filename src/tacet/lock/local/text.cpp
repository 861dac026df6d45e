#include "tacet/lock/local/text.hpp"

#include <cmath>
#include <cstdlib>

#include "tacet/base/error.hpp"

namespace tacet::lock {

std::string printable(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte == 0x7f) {
      shown += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    } else {
      shown += c;
    }
  }
  return shown;
}

Span to_span(double seconds) {
  constexpr double most = 1e9;  // 31 years, which leaves room to add nanoseconds in 64 bits.
  if (std::isnan(seconds) || seconds < 0) throw UsageError("a time is zero or more seconds");
  return std::llround(std::min(seconds, most) * second);
}

Span parse_seconds(const std::string& text) {
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0') {
    throw UsageError("'" + printable(text) + "' is not a number of seconds, such as 10 or 0.5");
  }
  return to_span(seconds);
}

}  // namespace tacet::lock
