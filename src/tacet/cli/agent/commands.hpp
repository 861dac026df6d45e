#pragma once

#include <chrono>

#include "tacet/cli/command.hpp"

namespace tacet::cli {

// The program's arguments are read again at each reload.
Command agent_command(int argc, const char* const* argv);
Command status_command();
Command init_command();
Command member_command();
Command keygen_command();

Option& seconds_option(Command& command, const char* names, std::chrono::nanoseconds& target,
                       const char* help);

}  // namespace tacet::cli
