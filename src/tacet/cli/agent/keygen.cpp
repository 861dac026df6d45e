#include <cstdio>

#include "tacet/base/error.hpp"
#include "tacet/cli/agent/commands.hpp"
#include "tacet/net/key.hpp"

namespace tacet::cli {
namespace {

struct Arguments {
  std::string path;
  bool add = false;
  bool retire = false;
  bool list = false;
};

int keygen(const Arguments& arguments) {
  const std::string& path = arguments.path;
  if (!arguments.add && !arguments.retire && !arguments.list) {
    net::Key::generate().save(path);
    return success;
  }
  if (arguments.add && arguments.retire) {
    throw UsageError("--add and --retire are separate steps: every host needs the new key between them");
  }
  net::Key key = net::Key::load(path);
  if (arguments.add) {
    if (key.secrets.size() == net::Key::most_secrets) {
      throw UsageError(path + " holds " + std::to_string(key.secrets.size()) +
                       " keys, which is the most; drop the old ones with --retire");
    }
    key.secrets.push_back(net::Secret::generate());
  }
  if (arguments.retire) key.secrets = {key.secrets.back()};
  if (arguments.add || arguments.retire) key.replace(path);
  for (const net::Secret& secret : key.secrets) std::puts(secret.id().c_str());
  return success;
}

}  // namespace

Command keygen_command() {
  Command command{.name = "keygen",
                  .summary = "Make the key file that agents and TCP ranks share",
                  .footer =
                      "Copy the file to every host. Whoever can read it is trusted as one of them.\n"
                      "Two hosts talk if they share any key. To change keys with no outage, --add on one\n"
                      "host, copy the file to all and reload them; then --retire, copy and reload again.\n\n"
                      "Examples:\n"
                      "  tacet keygen cluster.key\n"
                      "  tacet keygen --add cluster.key"};
  auto& arguments = command.keep<Arguments>();
  command.option("FILE", "FILE", arguments.path, "The key file; with no option, it must not exist yet")
      .required = true;
  command.flag("--add", arguments.add, "Add a new key to the file, and list its keys");
  command.flag("--retire", arguments.retire, "Drop all but the newest key, and list that");
  command.flag("--list", arguments.list, "Print each key's id, oldest first; ids are not secret");
  command.run = [&arguments] { return keygen(arguments); };
  return command;
}

}  // namespace tacet::cli
