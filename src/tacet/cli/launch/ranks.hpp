#pragma once

// Where a command's ranks run: on threads, under mpirun, or over TCP here or across hosts.

#include <optional>
#include <string>
#include <string_view>

#include "tacet/cli/command.hpp"
#include "tacet/transport/program.hpp"

namespace tacet::cli {

struct Ranks {
  // How many to start here, and the command's own option for that. There is a run for each count.
  std::optional<Counts> counts;
  std::string count_option = "--ranks";
  // Without `counts`. By default, a rank for each core that this process may use.
  std::optional<std::uint32_t> usual;

  std::optional<std::string> transport;
  std::string peers;
  std::optional<std::uint32_t> rank;
  std::string key_file;

  // Adds --transport, --peers, --rank and --key-file.
  void add_options(Command& command);

  // Both throw UsageError for options that do not go together.
  std::string_view chosen_transport() const;
  // Under mpirun only rank 0 throws, so that one process speaks.
  void run(const Program& program) const;
};

}  // namespace tacet::cli
