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
#include "tacet/machine/detail/settings.hpp"

namespace tacet::check {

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
  std::function<std::unique_ptr<Model>(const Settings&)> make;
};

// Both throw UsageError for an unknown family, algorithm or setting.
const Family& family_of(const Settings& setup, std::span<const Family> families);
std::unique_ptr<Model> make_model(Settings setup, std::span<const Family> families);

}  // namespace tacet::check
