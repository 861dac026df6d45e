#include "tacet/machine/detail/settings.hpp"

#include <algorithm>
#include <charconv>

#include "tacet/base/detail/names.hpp"
#include "tacet/base/error.hpp"

namespace tacet {

const std::string* Settings::find(std::string_view name) const {
  for (const auto& [key, value] : values) {
    if (key == name) return &value;
  }
  return nullptr;
}

void Settings::set(const std::string& name, std::string value) {
  auto found = std::ranges::find_if(values, [&](const auto& entry) { return entry.first == name; });
  if (found == values.end()) found = values.emplace(found, name, "");
  found->second = std::move(value);
}

const std::string& Settings::text(std::string_view name) const {
  const std::string* value = find(name);
  if (value == nullptr) throw UsageError(problem + " needs a value for " + std::string(name));
  return *value;
}

std::uint32_t Settings::count(std::string_view name, std::uint32_t least, std::uint32_t most) const {
  const std::string& value = text(name);
  std::uint32_t number = 0;
  const char* const end = value.data() + value.size();
  const auto [stop, error] = std::from_chars(value.data(), end, number);
  if (error != std::errc() || stop != end || number < least || number > most) {
    throw UsageError(std::string(name) + " must be a whole number from " + std::to_string(least) + " to " +
                     std::to_string(most) + ", not '" + value + "'");
  }
  return number;
}

bool Settings::flag(std::string_view name) const { return choice(name, {"no", "yes"}) == 1; }

std::size_t Settings::choice(std::string_view name, const std::vector<std::string>& choices) const {
  return index_of_name("value of " + std::string(name), text(name), choices);
}

}  // namespace tacet
