#pragma once

// How the commands and scenarios name a model: a family, and its settings as text.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tacet/check/model.hpp"

namespace tacet::check {

// `--nodes 3` on a command line is `nodes=3` in a scenario. Values hold no spaces.
struct Setup {
  std::string family;
  std::vector<std::pair<std::string, std::string>> values;

  const std::string* find(std::string_view name) const;
  void set(const std::string& name, std::string value);

  // Each throws UsageError for a value that is missing or not of its kind.
  const std::string& text(std::string_view name) const;
  std::uint32_t count(std::string_view name, std::uint32_t least, std::uint32_t most) const;
  bool flag(std::string_view name) const;
  // The index of the value among `choices`.
  std::size_t choice(std::string_view name, const std::vector<std::string>& choices) const;
};

struct Setting {
  enum class Kind : std::uint8_t {
    text,
    count,  // The command takes a list or a range, and searches once for each.
    flag,   // "yes" or "no".
    graph,  // The command reads the graph, and the model gets its links: see links.hpp.
  };

  std::string name;
  Kind kind = Kind::text;
  std::string fallback;  // Empty if the setting must be given.
  std::string help;
  bool shown = false;     // Rows of results and scenarios state it even when it was not given.
  std::string lifted_by;  // A flag that makes it pointless.
};

struct Choice {
  std::string name;
  std::string summary;
};

// Families with the same name share one command, and `algorithm` picks between them.
struct Family {
  std::string name;  // "mutex" gives `tacet check mutex`.
  std::string summary;
  std::string examples;  // Lines for --help.
  std::vector<Choice> algorithms;
  std::vector<Setting> settings;  // Beside `algorithm`.
  // The name of a flag that shrinks the search, or empty. No command offers it, but verify() tries it.
  std::string reduction;
  // Gets a value for every setting. Throws UsageError.
  std::function<std::unique_ptr<Model>(const Setup&)> make;
};

// Both throw UsageError for an unknown family, algorithm or setting.
const Family& family_of(const Setup& setup, std::span<const Family> families);
std::unique_ptr<Model> make_model(Setup setup, std::span<const Family> families);

}  // namespace tacet::check
