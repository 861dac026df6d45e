#pragma once

#include <string>

#include "tacet/lock/local/messages.hpp"

namespace tacet::cli {

// In Prometheus's text exposition format.
std::string render_prometheus(const lock::Status& status);

}  // namespace tacet::cli
