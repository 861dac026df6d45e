#pragma once

#include "tacet/cli/command.hpp"

namespace tacet::cli {

Command quorums_command();

}  // namespace tacet::cli
