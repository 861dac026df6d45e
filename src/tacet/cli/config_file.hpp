#pragma once

#include <map>
#include <string>
#include <vector>

namespace tacet::cli {

// For each option, the value on each line that names it.
using Settings = std::map<std::string, std::vector<std::string>>;

// Reads lines of `option = value`, however an editor saved them. A value comes back as a flag would give it:
// without quotes, and a list or TOML array as items apart by commas, the empty ones included. CLI11's own
// reader drops those, and takes an IPv6 address for an array. Throws UsageError.
Settings read_settings(std::string text);

}  // namespace tacet::cli
