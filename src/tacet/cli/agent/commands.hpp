#pragma once

#include <chrono>

#include "tacet/cli/command.hpp"

namespace tacet::cli {

Command agent_command();
Command status_command();
Command keygen_command();

Option& seconds_option(Command& command, const char* names, std::chrono::nanoseconds& target,
                       const char* help);

}  // namespace tacet::cli
