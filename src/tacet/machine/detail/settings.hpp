#pragma once

// How commands and scenarios choose a problem, an algorithm and their bounds.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tacet {

// `--nodes 3` on a command line is `nodes=3` in a scenario. Values hold no spaces.
struct Settings {
  std::string problem;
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
    count,  // The command takes a list or a range, and gives a row for each.
    flag,   // "yes" or "no".
    graph,  // A file, a generator, or links such as 0-1,1-2.
  };

  std::string name;
  Kind kind = Kind::text;
  std::string fallback;  // Empty if it has no default.
  std::string help;
  bool shown = false;     // Rows of results and scenarios state it even when it was not given.
  std::string lifted_by;  // A flag that makes it pointless.
  // For one that is shown: its value in a scenario that does not state it, if that is not the default.
  std::string unstated{};
};

}  // namespace tacet
