#pragma once

#include "tacet/cli/command.hpp"

namespace tacet::cli {

Command graph_command();
Command quorums_command();
Command study_command();

}  // namespace tacet::cli
