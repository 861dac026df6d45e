#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tacet/base/detail/random.hpp"

namespace tacet::sim {

enum class LeaseFaultKind : std::uint8_t {
  crashes,
  wipes,
  loss,
  partitions,
  pauses,
  disks,
  drift,
  freezes,
  restores,
  twins,
  rebuilds,
  changes
};

class LeaseFaults {
 public:
  // Reads names such as "crashes" and "loss", or "all", or "none". Throws UsageError.
  static LeaseFaults parse(const std::vector<std::string>& names);

  bool any() const { return bits_ != 0; }
  bool has(LeaseFaultKind kind) const { return (bits_ >> static_cast<unsigned>(kind) & 1U) != 0; }
  // Most runs get only some kinds, since a run with all of them rarely gets far enough for the subtle races.
  LeaseFaults some(Random& random) const;
  // What parse() reads back, apart by commas.
  std::string text() const;

 private:
  std::uint32_t bits_ = 0;
};

}  // namespace tacet::sim
