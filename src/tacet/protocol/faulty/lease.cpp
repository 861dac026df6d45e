#include "tacet/protocol/faulty/lease.hpp"

#include <array>

namespace tacet::faulty {
namespace {

using lease::Config;
using lease::Guards;
using lease::MemberSet;
using lease::Time;
using lease::Votes;

struct LateEntry : Guards {
  MemberSet fresh(const Votes& votes, Time /*since*/) const override { return votes.from; }
  Time lease_start(const lease::Context& context, const Votes& /*votes*/,
                   MemberSet /*among*/) const override {
    return context.now;
  }
};

struct Forgetful : Guards {
  lease::Span wait_after_restart(const Config& config, const lease::VoterState& stored) const override {
    return stored.joined ? 0 : Guards::wait_after_restart(config, stored);
  }
};

struct Counter : Guards {
  std::optional<Entry> entry(const Config& config, const Votes& votes, MemberSet among) const override {
    return Guards::entry(config, votes, among).value_or(Entry{votes.next_token(among), among});
  }
};

struct TrustsClocks : Guards {
  bool doubts_holders() const override { return false; }
};
struct TrustsDisk : Guards {
  bool distrusts_disk() const override { return false; }
};
struct Unrecorded : Guards {
  bool records_holds() const override { return false; }
};
struct Impatient : Guards {
  bool allows_for_slowness() const override { return false; }
};
struct Eager : Guards {
  bool waits_when_empty() const override { return false; }
};
struct Anonymous : Guards {
  bool checks_identity() const override { return false; }
  bool checks_run() const override { return false; }
};
struct Cloned : Guards {
  bool checks_run() const override { return false; }
};
struct NoHandover : Guards {
  bool hands_over() const override { return false; }
};
struct Racing : Guards {
  bool adopts_proposals() const override { return false; }
};

template <class Variant>
struct Basic : Variant {
  bool doubts_holders() const override { return false; }
  bool distrusts_disk() const override { return false; }
  bool records_holds() const override { return false; }
  bool allows_for_slowness() const override { return false; }
  bool waits_when_empty() const override { return false; }
  bool checks_identity() const override { return false; }
  bool checks_run() const override { return false; }
};

template <class Variant>
LeaseVariant variant(std::string_view name, std::string_view summary,
                     decltype(LeaseVariant::exposed_by) exposed_by = {}) {
  static const Variant guards;
  static const Basic<Variant> basic;
  return {name, summary, &guards, &basic, std::move(exposed_by)};
}

}  // namespace

std::span<const LeaseVariant> lease_variants() {
  static const std::array variants{
      variant<Guards>("leased-majority",
                      "Votes of any majority, with leases and fencing tokens: what the agent runs"),
      variant<LateEntry>("leased-majority-late-entry",
                         "Known faulty: counts its lease from when the votes arrive",
                         {{"crashes", "0"}, {"stalls", "2"}, {"lagging", "2"}}),
      variant<Forgetful>("leased-majority-forgetful", "Known faulty: a restarted member votes at once",
                         {{"cuts", "1"}}),
      variant<Counter>("leased-majority-counter",
                       "Known faulty: the token is the highest counter among the votes, plus one",
                       {{"crashes", "0"}, {"stalls", "2"}, {"uneven", "yes"}}),
      variant<TrustsClocks>("leased-majority-trusts-clocks",
                            "Known faulty: renews whoever says that it holds the lock",
                            {{"crashes", "0"}, {"freezes", "1"}, {"ticks", "3"}, {"lagging", "0"}}),
      variant<TrustsDisk>("leased-majority-trusts-disk",
                          "Known faulty: votes at once if its disk says that it stopped in good order",
                          {{"restores", "1"}, {"cuts", "1"}, {"ticks", "1"}, {"lagging", "0"}}),
      variant<Unrecorded>("leased-majority-unrecorded",
                          "Known faulty: grants a minimum hold before it is on any disk",
                          {{"nodes", "1"}, {"hold", "6"}, {"entries", "2"}, {"ticks", "4"}}),
      variant<Impatient>("leased-majority-impatient",
                         "Known faulty: calls a lock busy for a request that cannot enter",
                         {{"crashes", "0"}, {"nonblocking", "yes"}, {"full-disks", "yes"}, {"lagging", "0"}}),
      variant<Eager>("leased-majority-eager", "Known faulty: members that are all empty vote at once",
                     {{"crashes", "0"},
                      {"rebuilds", "1"},
                      {"cuts", "1"},
                      {"ticks", "1"},
                      {"lagging", "0"},
                      {"nodes", "1"},
                      {"candidates", "1"},
                      {"requesters", "2"}}),
      variant<Anonymous>("leased-majority-anonymous",
                         "Known faulty: a seat belongs to whoever is at its address",
                         {{"crashes", "0"}, {"twins", "1"}, {"cuts", "1"}, {"lagging", "2"}}),
      variant<Cloned>("leased-majority-cloned",
                      "Known faulty: members do not tell each other whom they have in a seat",
                      {{"crashes", "0"}, {"twins", "1"}, {"cuts", "1"}, {"lagging", "2"}}),
      variant<NoHandover>("leased-majority-no-handover",
                          "Known faulty: a new membership starts with no votes",
                          {{"crashes", "0"},
                           {"changes", "2"},
                           {"ticks", "0"},
                           {"lagging", "0"},
                           {"nodes", "1"},
                           {"candidates", "1"},
                           {"requesters", "2"}}),
      variant<Racing>(
          "leased-majority-racing", "Known faulty: a proposer ignores a change that may have been chosen",
          {{"crashes", "0"}, {"changes", "2"}, {"ticks", "0"}, {"requesters", "0"}, {"lagging", "2"}}),
  };
  return variants;
}

}  // namespace tacet::faulty
