#include <CLI/CLI.hpp>
#include <new>

#include "tacet/base/detail/names.hpp"
#include "tacet/base/error.hpp"
#include "tacet/cli/command.hpp"
#include "tacet/cli/config_file.hpp"
#include "tacet/cli/console.hpp"

namespace tacet::cli {
namespace {

constexpr auto each_time_adds = CLI::MultiOptionPolicy::TakeAll;

class ConfigFile : public CLI::ConfigTOML {
 public:
  explicit ConfigFile(const CLI::App& app) : app_(app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    std::vector<CLI::ConfigItem> items;
    for (const auto& [name, values] : read_settings({std::istreambuf_iterator<char>(input), {}})) {
      require_known(name);
      CLI::ConfigItem& item = items.emplace_back(CLI::ConfigItem{.name = name});
      const bool is_list = app_.get_option("--" + name)->get_multi_option_policy() == each_time_adds;
      for (const std::string& value : values) {
        const bool spaced = is_list && value.find(',') == std::string::npos;
        item.inputs.push_back(spaced ? CLI::detail::join(CLI::detail::split_up(value), ",") : value);
      }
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

// `--peers a --peers b` means "a,b". The parser's own join() would drop empty entries without a word.
std::string whole_list(const Option& option, const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) text += part + ",";
  text.pop_back();
  std::vector<std::string> entries;
  parse_value(text, entries);
  if (std::ranges::count(entries, "") == 0) return text;
  throw UsageError(option.names + ": an entry of '" + text +
                   "' is empty: is a variable unset, or is there a comma too many?");
}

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
    const bool is_list = option.value_name.ends_with("...");
    const CLI::callback_t take = [set, is_list, &option](const CLI::results_t& given) {
      set(is_list ? whole_list(option, given) : given.at(0));
      return true;
    };
    declared = app.add_option(option.names, take, option.help);
    declared->type_name(option.names.starts_with('-') ? option.value_name : "");
    if (is_list) declared->multi_option_policy(each_time_adds);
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
