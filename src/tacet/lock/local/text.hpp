#pragma once

#include <string>
#include <string_view>

#include "tacet/lock/local/clock.hpp"

namespace tacet::lock {

// `text` with its control characters spelled out, so that a name cannot forge a log line or drive a terminal.
std::string printable(std::string_view text);

using lease::seconds_text;

// Throws UsageError for what is negative or not a number.
Span to_span(double seconds);

// Reads a number of seconds, such as "10" or "0.25". Throws UsageError.
Span parse_seconds(const std::string& text);

}  // namespace tacet::lock
