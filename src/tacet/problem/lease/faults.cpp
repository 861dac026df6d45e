#include "tacet/problem/lease/faults.hpp"

#include <array>

#include "tacet/base/detail/names.hpp"

namespace tacet::sim {
namespace {

constexpr std::array kind_names{"crashes", "wipes",   "loss",     "partitions", "pauses",   "disks",
                                "drift",   "freezes", "restores", "twins",      "rebuilds", "changes"};
constexpr std::uint32_t all_kinds = (1U << kind_names.size()) - 1;

}  // namespace

LeaseFaults LeaseFaults::parse(const std::vector<std::string>& names) {
  std::vector<std::string> known = names_of(kind_names);
  known.insert(known.end(), {"all", "none"});
  LeaseFaults faults;
  for (const std::string& name : names) {
    const std::size_t index = index_of_name("fault", name, known);
    if (index < kind_names.size()) faults.bits_ |= 1U << index;
    if (name == "all") faults.bits_ = all_kinds;
  }
  return faults;
}

LeaseFaults LeaseFaults::some(Random& random) const {
  LeaseFaults chosen;
  while (any() && !chosen.any())
    chosen.bits_ = bits_ & static_cast<std::uint32_t>(random.next() | random.next());
  return chosen;
}

std::string LeaseFaults::text() const {
  if (bits_ == all_kinds) return "all";
  std::string names;
  for (std::size_t kind = 0; kind < kind_names.size(); ++kind) {
    if (has(static_cast<LeaseFaultKind>(kind)))
      names.append(names.empty() ? "" : ",").append(kind_names.at(kind));
  }
  return any() ? names : "none";
}

}  // namespace tacet::sim
