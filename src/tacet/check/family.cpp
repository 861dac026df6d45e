#include "tacet/check/family.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "tacet/base/detail/names.hpp"
#include "tacet/base/error.hpp"

namespace tacet::check {

const std::string* Setup::find(std::string_view name) const {
  for (const auto& [key, value] : values) {
    if (key == name) return &value;
  }
  return nullptr;
}

void Setup::set(const std::string& name, std::string value) {
  auto found = std::ranges::find_if(values, [&](const auto& entry) { return entry.first == name; });
  if (found == values.end()) found = values.emplace(found, name, "");
  found->second = std::move(value);
}

const std::string& Setup::text(std::string_view name) const {
  const std::string* value = find(name);
  if (value == nullptr) throw UsageError(fmt::format("a check of {} needs a value for {}", family, name));
  return *value;
}

std::uint32_t Setup::count(std::string_view name, std::uint32_t least, std::uint32_t most) const {
  const std::string& value = text(name);
  std::uint32_t number = 0;
  const char* const end = value.data() + value.size();
  const auto [stop, error] = std::from_chars(value.data(), end, number);
  if (error != std::errc() || stop != end || number < least || number > most) {
    throw UsageError(
        fmt::format("{} must be a whole number from {} to {}, not '{}'", name, least, most, value));
  }
  return number;
}

bool Setup::flag(std::string_view name) const { return choice(name, {"no", "yes"}) == 1; }

std::size_t Setup::choice(std::string_view name, const std::vector<std::string>& choices) const {
  return index_of_name(fmt::format("value of {}", name), text(name), choices);
}

const Family& family_of(const Setup& setup, std::span<const Family> families) {
  std::vector<std::string> names;
  std::vector<std::string> algorithms;
  for (const Family& family : families) {
    if (std::ranges::count(names, family.name) == 0) names.push_back(family.name);
    if (family.name != setup.family) continue;
    for (const Choice& algorithm : family.algorithms) {
      if (algorithm.name == setup.text("algorithm")) return family;
      algorithms.push_back(algorithm.name);
    }
  }
  if (algorithms.empty()) throw_unknown_name("model", setup.family, names);
  throw_unknown_name("algorithm", setup.text("algorithm"), algorithms);
}

std::unique_ptr<Model> make_model(Setup setup, std::span<const Family> families) {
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
