#pragma once

namespace tacet::cli {

// `tacet lock`. `argv[0]` is the word "lock". Returns the exit status.
int lock_command(int argc, char** argv);

}  // namespace tacet::cli
