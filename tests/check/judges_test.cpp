// Machines made to be wrong in ways that no shipped one is.

#include <gtest/gtest.h>

#include "check/support.hpp"
#include "tacet/problem/exclusion/rules.hpp"
#include "tacet/problem/termination/rules.hpp"
#include "tacet/protocol/exclusion/contract.hpp"

namespace tacet::check {
namespace {

struct Ping {
  static constexpr std::string_view kind = "ping";
};

// A lock for one node.
struct BadLock {
  enum Flaw : std::uint8_t {
    retries_for_ever,
    sends_nowhere,
    grants_unasked,
    lacks_on_timer,
    heeds_late_ping,
    ignores_early_ping
  };
  using Message = std::variant<Ping>;
  using Out = exclusion::Out<Message>;
  Flaw flaw;
  bool inside = false;
  TACET_FIELDS(inside);

  static std::span<const Algorithm<BadLock>> variants() { return {}; }

  void acquire(const exclusion::Site& site, Out& out) {
    out.send(flaw == sends_nowhere ? site.size : site.self, Ping{});
    inside = true;
    if (flaw == lacks_on_timer) out.set_timer(1);
    if (flaw != retries_for_ever) out.grant();
  }
  void release(const exclusion::Site& /*site*/, Out& /*out*/) { inside = false; }
  // While the node is inside, the last two flaws ignore the ping, which invites the reduction.
  void on(const exclusion::Site& /*site*/, NodeId from, Ping /*ping*/, Out& out) const {
    if (flaw == retries_for_ever) out.send(from, Ping{});
    if (flaw == grants_unasked || (flaw == heeds_late_ping && !inside)) out.grant();
  }
};

template <BadLock::Flaw flaw>
Verification check_lock() {
  const exclusion::Algorithm<BadLock> variants[] = {
      {{"bad"}, [](const exclusion::Site&) { return BadLock{flaw}; }}};
  Catalogue list;
  list.add<BadLock>(variants);
  return verify(setup_of("mutex algorithm=bad nodes=1 queue-own-messages=yes"),
                std::vector{problem::exclusion_family(list.all())});
}

TEST(Judges, SeeACycleWithinTheBounds) {
  EXPECT_EQ(check_lock<BadLock::retries_for_ever>().result.finding.verdict, Verdict::livelock);
}

TEST(Judges, HoldAMachineToItsContract) {
  const Finding astray = check_lock<BadLock::sends_nowhere>().result.finding;
  EXPECT_EQ(astray.verdict, Verdict::violation);
  EXPECT_NE(astray.why.find("a node that exists"), std::string::npos);
  EXPECT_NE(check_lock<BadLock::grants_unasked>().result.finding.why.find("a grant answers"),
            std::string::npos);
  EXPECT_NE(check_lock<BadLock::lacks_on_timer>().result.finding.why.find("has on_timer"), std::string::npos);
}

TEST(Reductions, AreKeptOnlyIfAnIgnoredMessageStaysIgnored) {
  const Verification harmless = check_lock<BadLock::ignores_early_ping>();
  EXPECT_EQ(harmless.result.finding.verdict, Verdict::ok);
  EXPECT_NE(harmless.setup.find("drop-ignored"), nullptr);
  // Dropping the ping at once would hide this.
  EXPECT_EQ(check_lock<BadLock::heeds_late_ping>().result.finding.verdict, Verdict::violation);
}

// A detector for one node, whose waves come back on a timer.
struct BadDetector {
  enum Flaw : std::uint8_t { never_starts, never_concludes, wins_silently };
  using Message = std::variant<Ping>;
  using Out = termination::Out<Message>;
  using Tag = termination::NoTag;
  Flaw flaw;
  bool testing = false;
  TACET_FIELDS(testing);

  static std::span<const Algorithm<BadDetector>> variants() { return {}; }

  bool may_start(const termination::Site& /*site*/) const { return flaw != never_starts && !testing; }
  void start(const termination::Site& /*site*/, Out& out) {
    testing = true;
    out.begin_wave();
    out.set_timer(1);
  }
  void on_timer(const termination::Site& /*site*/, Out& out) {
    testing = false;
    if (flaw == wins_silently) out.win_wave();
  }
  Tag sent(const termination::Site& /*site*/, NodeId /*to*/, Out& /*out*/) { return {}; }
  void received(const termination::Site& /*site*/, NodeId /*from*/, Tag /*tag*/, Out& /*out*/) {}
  void idle(const termination::Site& /*site*/, Out& /*out*/) {}
  void on(const termination::Site& /*site*/, NodeId /*from*/, Ping /*ping*/, Out& /*out*/) {}
};

template <BadDetector::Flaw flaw>
void expect_finding(const std::string& settings, Verdict verdict, const char* words) {
  const termination::Algorithm<BadDetector> variants[] = {
      {{"bad"}, [](const termination::Site&) { return BadDetector{flaw}; }}};
  Catalogue list;
  list.add<BadDetector>(variants);
  const Finding finding = verify(setup_of("termination algorithm=bad graph=0 " + settings),
                                 std::vector{problem::termination_family(list.all())})
                              .result.finding;
  EXPECT_EQ(finding.verdict, verdict);
  EXPECT_NE(finding.why.find(words), std::string::npos) << finding.why;
}

TEST(Judges, SeeEachWayToMissAVerdict) {
  expect_finding<BadDetector::never_starts>("", Verdict::deadlock, "no initiator may start");
  expect_finding<BadDetector::never_concludes>("", Verdict::deadlock, "more starts");
  expect_finding<BadDetector::never_concludes>("starts=0", Verdict::deadlock, "more starts");
  expect_finding<BadDetector::never_concludes>("forever=yes", Verdict::livelock, "for ever");
  expect_finding<BadDetector::wins_silently>("", Verdict::deadlock, "announced nothing");
}

}  // namespace
}  // namespace tacet::check
