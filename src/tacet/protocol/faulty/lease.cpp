#include "tacet/protocol/faulty/lease.hpp"

#include <array>

namespace tacet::faulty {
namespace {

using lease::Config;
using lease::MemberSet;
using lease::Time;
using lease::Votes;

struct LateEntry : lease::Guards {
  MemberSet fresh(const Votes& votes, Time /*since*/) const override { return votes.from; }
  Time lease_start(const lease::Context& context, const Votes& /*votes*/,
                   MemberSet /*among*/) const override {
    return context.now;
  }
};

struct Forgetful : lease::Guards {
  lease::Span wait_after_restart(const Config& config, const lease::Stored& stored) const override {
    return stored.joined ? 0 : Guards::wait_after_restart(config, stored);
  }
};

struct Counter : lease::Guards {
  std::optional<Entry> entry(const Config& config, const Votes& votes, MemberSet among) const override {
    return Guards::entry(config, votes, among).value_or(Entry{votes.next_token(among), among});
  }
};

}  // namespace

std::span<const LeaseVariant> lease_variants() {
  static const LateEntry late_entry;
  static const Forgetful forgetful;
  static const Counter counter;
  static const std::array<LeaseVariant, 4> variants{{
      {"leased-majority", "Votes of any majority, with leases and fencing tokens: what the agent runs",
       &lease::usual_guards()},
      {"leased-majority-late-entry", "Known faulty: counts its lease from when the votes arrive",
       &late_entry},
      {"leased-majority-forgetful", "Known faulty: a restarted member votes at once", &forgetful},
      {"leased-majority-counter", "Known faulty: the token is the highest counter among the votes, plus one",
       &counter},
  }};
  return variants;
}

}  // namespace tacet::faulty
