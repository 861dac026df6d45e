#include "tacet/protocol/faulty/exclusion.hpp"

namespace tacet::faulty {

using exclusion::Maekawa;

std::span<const exclusion::Algorithm<Maekawa>> maekawa_1985() {
  static constexpr exclusion::Algorithm<Maekawa> all[] = {
      {{"maekawa-1985",
        "known faulty: without Sanders' rule, it can deadlock",
        {.fifo = true, .quorums = true}},
       [](const exclusion::Site&) { return Maekawa({.fail_displaced = false}); }},
  };
  return all;
}

}  // namespace tacet::faulty
