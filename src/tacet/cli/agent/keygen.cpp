#include "tacet/cli/agent/commands.hpp"
#include "tacet/net/key.hpp"

namespace tacet::cli {

Command keygen_command() {
  Command command{.name = "keygen",
                  .summary = "Make the key file that agents and TCP ranks share",
                  .footer =
                      "Copy the file to every host. Whoever can read it is trusted as one of them.\n\n"
                      "Examples:\n"
                      "  tacet keygen cluster.key"};
  auto& path = command.keep<std::string>();
  command.option("FILE", "FILE", path, "The file to make, which must not exist").required = true;
  command.run = [&path] {
    net::Key::generate().save(path);
    return success;
  };
  return command;
}

}  // namespace tacet::cli
