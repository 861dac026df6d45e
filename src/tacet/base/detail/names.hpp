#pragma once

// Choosing from a list by a name that a user gave.

#include <cstddef>
#include <functional>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "tacet/base/error.hpp"

namespace tacet {

// An entry's `info.name` or `name`, or else the entry itself.
struct NameOfEntry {
  std::string_view operator()(const auto& entry) const {
    if constexpr (requires { entry.info.name; }) {
      return entry.info.name;
    } else if constexpr (requires { entry.name; }) {
      return entry.name;
    } else {
      return entry;
    }
  }
};

template <class NameOf = NameOfEntry>
std::vector<std::string> names_of(const auto& entries, NameOf name_of = {}) {
  std::vector<std::string> names;
  names.reserve(std::size(entries));
  for (const auto& entry : entries) names.emplace_back(std::invoke(name_of, entry));
  return names;
}

// The place of the first entry with this name. If there is none, the UsageError says "unknown <what>", and
// lists the names.
template <class NameOf = NameOfEntry>
std::size_t index_of_name(std::string_view what, std::string_view name, const auto& entries,
                          NameOf name_of = {}) {
  for (std::size_t index = 0; index < std::size(entries); ++index) {
    if (std::invoke(name_of, entries[index]) == name) return index;
  }
  throw_unknown_name(what, name, names_of(entries, name_of));
}

// The entry itself.
template <class NameOf = NameOfEntry>
const auto& find_named(std::string_view what, std::string_view name, const auto& entries,
                       NameOf name_of = {}) {
  return entries[index_of_name(what, name, entries, name_of)];
}

}  // namespace tacet
