#pragma once

// An entry in a catalogue. Each family's contract.hpp supplies the parameters.

#include <string_view>

namespace tacet {

template <class Needs, class Tolerates>
struct BasicInfo {
  std::string_view name;
  // One line, for --help.
  std::string_view summary;
  Needs needs;
  Tolerates tolerates;
};

// One selectable form of the machine M.
template <class M, class Info, class Site>
struct BasicAlgorithm {
  Info info;
  M (*make)(const Site&);
};

}  // namespace tacet
