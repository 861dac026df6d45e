#include <CLI/CLI.hpp>
#include <new>

#include "tacet/base/error.hpp"
#include "tacet/cli/command.hpp"
#include "tacet/cli/console.hpp"

namespace tacet::cli {
namespace {

void declare(CLI::App& app, const Option& option) {
  const auto set = [&option](const std::string& text) {
    try {
      option.set(text);
    } catch (const UsageError& error) {
      throw UsageError(option.names + ": " + error.what());
    }
  };
  CLI::Option* declared = nullptr;
  if (option.value_name.empty()) {
    declared = app.add_flag_callback(option.names, [set] { set(""); }, option.help);
  } else {
    // Joined, so that `--peers a --peers b` and a config file's `peers = a, b` both mean "a,b".
    declared = app.add_option_function<std::string>(option.names, set, option.help);
    declared->type_name(option.names.starts_with('-') ? option.value_name : "");
    if (option.value_name.ends_with("...")) declared->join(',');
  }
  declared->required(option.required)->envname(option.environment_variable);
}

void declare(CLI::App& app, const Command& command, const Command*& chosen) {
  app.footer(command.footer);
  for (const Option& option : command.options) declare(app, option);
  if (!command.config_option.empty()) {
    app.set_config(command.config_option, "", "Read options from a file of `option = value` lines")
        ->type_name("FILE");
    app.allow_config_extras(CLI::config_extras_mode::error);
  }
  for (const Command& subcommand : command.subcommands) {
    declare(*app.add_subcommand(subcommand.name, subcommand.summary), subcommand, chosen);
  }
  if (command.subcommands.empty()) {
    app.callback([&] { chosen = &command; });
  } else {
    app.require_subcommand(1);
  }
}

// The parser would only say that a subcommand is required.
void check_subcommand_names(const Command& program, int argc, const char* const* argv) {
  const Command* command = &program;
  for (int i = 1; !command->subcommands.empty() && (i == argc || argv[i][0] != '-'); ++i) {
    std::vector<std::string> names;
    names.reserve(command->subcommands.size());
    for (const Command& subcommand : command->subcommands) names.push_back(subcommand.name);
    if (i == argc)
      throw UsageError("'" + command->name + "' needs one of: " + CLI::detail::join(names, ", "));
    const auto found = std::ranges::find(names, argv[i]);
    if (found == names.end()) throw_unknown_name("command", argv[i], names);
    command = &command->subcommands[found - names.begin()];
  }
}

int parse_and_run(const Command& program, int argc, const char* const* argv) {
  check_subcommand_names(program, argc, argv);
  CLI::App app(program.summary, program.name);
  const Command* chosen = nullptr;
  declare(app, program, chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? success : bad_usage;
  }
  return chosen->run();
}

}  // namespace

int run(const Command& program, int argc, const char* const* argv) {
  if (argc > 0) program_name() = shell_quote(argv[0]);
  try {
    return parse_and_run(program, argc, argv);
  } catch (const BrokenInvariant& error) {
    tell(error.what());
    return fault_found;
  } catch (const UsageError& error) {
    tell(error.what());
    return bad_usage;
  } catch (const std::bad_alloc&) {
    tell("out of memory");
    return gave_up;
  } catch (const std::exception& error) {
    tell(error.what());
    return gave_up;
  }
}

}  // namespace tacet::cli
