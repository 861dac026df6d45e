#pragma once

// A command as plain data. Only parse.cpp sees the argument parser, which is slow to compile.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tacet/report/table.hpp"

namespace tacet::cli {

enum ExitStatus : std::uint8_t {
  success = 0,
  fault_found = 1,
  bad_usage = 2,
  gave_up = 3,
  internal_error = 70,  // EX_SOFTWARE in sysexits.h.
};

// A list such as "4,12,24" or "2..60", which gives a row for each count.
struct Counts {
  std::vector<std::uint32_t> values;
};

// Each throws UsageError for text that is not such a value.
void parse_value(const std::string& text, std::string& value);
void parse_value(const std::string& text, std::uint32_t& value);
void parse_value(const std::string& text, std::uint64_t& value);
void parse_value(const std::string& text, double& value);
void parse_value(const std::string& text, Counts& value);
void parse_value(const std::string& text, report::Format& value);
// Items apart by commas.
void parse_value(const std::string& text, std::vector<std::string>& value);
template <class T>
void parse_value(const std::string& text, std::optional<T>& value) {
  parse_value(text, value.emplace());
}

struct Option {
  // "--nodes", "-n,--nodes", or "GRAPH" for a positional argument.
  std::string names;
  // Empty for a flag.
  std::string value_name;
  // Says what the default is, where there is one.
  std::string help;
  std::function<void(const std::string&)> set;
  bool required = false;
  std::string environment_variable;
};

struct Command {
  std::string name;
  std::string summary;
  // Shown under the options in --help: examples, and lists of names.
  std::string footer;
  std::vector<Option> options;
  std::vector<Command> subcommands;
  // If set, such as to "--config", the option that names a file of `option = value` lines.
  std::string config_option;
  // Returns the exit status. UsageError gives 2, PeerError 3 and BrokenInvariant 70, with their
  // message on stderr.
  std::function<int()> run;

  Option& add_option(std::string names, std::string value_name, std::string help,
                     std::function<void(const std::string&)> set);

  // `target` must outlive the command: make it a member of what keep() returns.
  template <class T>
  Option& option(const char* names, const char* value_name, T& target, const std::string& help) {
    return add_option(names, value_name, help,
                      [&target](const std::string& text) { parse_value(text, target); });
  }
  Option& flag(const char* names, bool& target, const std::string& help);
  void format_option(report::Format& target);

  // Makes the command's arguments, and keeps them alive as long as the command.
  template <class Arguments>
  Arguments& keep() {
    auto made = std::make_shared<Arguments>();
    arguments = made;
    return *made;
  }
  std::shared_ptr<void> arguments;
};

// As run(), but errors are thrown and not printed.
int parse_and_run(const Command& program, int argc, const char* const* argv);

// Parses the arguments, runs the chosen command and returns the exit status.
int run(const Command& program, int argc, const char* const* argv);

}  // namespace tacet::cli
