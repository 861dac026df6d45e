#include <CLI/CLI.hpp>
#include <new>

#include "tacet/base/detail/names.hpp"
#include "tacet/base/error.hpp"
#include "tacet/cli/command.hpp"
#include "tacet/cli/console.hpp"

namespace tacet::cli {
namespace {

// Lines of `option = value`, however an editor saved them.
class ConfigFile : public CLI::ConfigTOML {
 public:
  explicit ConfigFile(const CLI::App& app) : app_(app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    std::string text(std::istreambuf_iterator<char>(input), {});
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    std::ranges::replace(text, '\r', '\n');
    std::istringstream lines(text);
    std::vector<CLI::ConfigItem> items = CLI::ConfigTOML::from_config(lines);
    for (CLI::ConfigItem& item : items) {
      item.name = CLI::detail::to_lower(item.name);
      std::ranges::replace(item.name, '_', '-');
      require_known(item.fullname());
    }
    return items;
  }

 private:
  // The parser's own message would name neither the file nor the choices.
  void require_known(const std::string& name) const {
    std::vector<std::string> known;
    for (const CLI::Option* option : app_.get_options()) {
      if (option->get_configurable())
        known.insert(known.end(), option->get_lnames().begin(), option->get_lnames().end());
    }
    try {
      find_named("option", name, known);
    } catch (const UsageError& error) {
      throw UsageError(app_.get_config_ptr()->as<std::string>() + ": " + error.what());
    }
  }

  const CLI::App& app_;
};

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
    app.config_formatter(std::make_shared<ConfigFile>(app));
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

// Follows the leading words to a command, and leaves `argv` at the last of them. The parser would only say
// that a subcommand is required, and reads a config file only for its topmost command.
const Command& find_command(const Command& program, int& argc, const char* const*& argv, std::string& path) {
  const Command* command = &program;
  while (!command->subcommands.empty() && (argc < 2 || argv[1][0] != '-')) {
    if (argc < 2) {
      throw UsageError("'" + command->name +
                       "' needs one of: " + CLI::detail::join(names_of(command->subcommands), ", "));
    }
    command = &find_named("command", argv[1], command->subcommands);
    path += " " + command->name;
    --argc;
    ++argv;
  }
  return *command;
}

}  // namespace

int parse_and_run(const Command& program, int argc, const char* const* argv) {
  std::string path = program.name;
  const Command& command = find_command(program, argc, argv, path);
  CLI::App app(command.summary, path);
  const Command* chosen = nullptr;
  declare(app, command, chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + "; see '" + path + " --help'");
  }
  return chosen->run();
}

int run(const Command& program, int argc, const char* const* argv) {
  if (argc > 0) program_name() = shell_quote(argv[0]);
  try {
    return parse_and_run(program, argc, argv);
  } catch (const BrokenInvariant& error) {
    tell(std::string("internal error: ") + error.what());
    return internal_error;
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
