#include "tacet/check/family.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tacet/base/detail/names.hpp"
#include "tacet/base/error.hpp"

namespace tacet::check {

const Family& family_of(const Settings& setup, std::span<const Family> families) {
  std::vector<std::string> names;
  std::vector<std::string> algorithms;
  for (const Family& family : families) {
    if (std::ranges::count(names, family.name) == 0) names.push_back(family.name);
    if (family.name != setup.problem) continue;
    for (const Choice& algorithm : family.algorithms) {
      if (algorithm.name == setup.text("algorithm")) return family;
      algorithms.push_back(algorithm.name);
    }
  }
  if (algorithms.empty()) throw_unknown_name("model", setup.problem, names);
  throw_unknown_name("algorithm", setup.text("algorithm"), algorithms);
}

std::unique_ptr<Model> make_model(Settings setup, std::span<const Family> families) {
  const Family& family = family_of(setup, families);
  std::vector<std::string> known{"algorithm"};
  if (!family.reduction.empty()) {
    known.push_back(family.reduction);
    if (setup.find(family.reduction) == nullptr) setup.set(family.reduction, "no");
  }
  for (const Setting& setting : family.settings) {
    known.push_back(setting.name);
    if (!setting.fallback.empty() && setup.find(setting.name) == nullptr)
      setup.set(setting.name, setting.fallback);
  }
  const std::string what = fmt::format("setting for {}:", setup.text("algorithm"));
  for (const auto& [name, value] : setup.values) find_named(what, name, known);
  return family.make(setup);
}

}  // namespace tacet::check
