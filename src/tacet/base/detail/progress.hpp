#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace tacet {

// How long work tells its caller how far it is. `total` is 0 when unknown. It may be empty, and may be
// called from any thread.
using Progress = std::function<void(std::string_view activity, std::uint64_t done, std::uint64_t total)>;

}  // namespace tacet
