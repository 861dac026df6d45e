#include "tacet/protocol/faulty/lease.hpp"

#include <array>

namespace tacet::faulty {

std::span<const LeaseVariant> lease_variants() {
  static constexpr std::array<LeaseVariant, 4> variants{{
      {"leased-majority", "Votes of any majority, with leases and fencing tokens: what the agent runs", {}},
      {"leased-majority-late-entry",
       "Known faulty: counts its lease from when the votes arrive",
       {.check_time_on_entry = false}},
      {"leased-majority-forgetful",
       "Known faulty: a restarted member votes at once",
       {.wait_after_restart = false}},
      {"leased-majority-counter",
       "Known faulty: the token is the highest counter among the votes, plus one",
       {.majority_holds_token = false}},
  }};
  return variants;
}

}  // namespace tacet::faulty
