// The fault test's judge must be able to fail.

#include "lock_faults/history.hpp"

#include <gmock/gmock.h>

namespace tacet::lock_faults {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> faults_of(const std::vector<Grant>& grants, std::uint64_t final_value = 0) {
  return audit(grants, final_value).faults;
}

TEST(LockHistory, AllowsAnOverlapOnlyWithAHolderFrozenPastItsLease) {
  Grant first{.entered = 1, .last_seen = 9, .promised = 4, .token = 1};
  const Grant next{.entered = 5, .last_seen = 6, .promised = 20, .token = 2};
  EXPECT_THAT(faults_of({first, next}), ElementsAre(HasSubstr("overlaps")));
  first.frozen = true;
  EXPECT_THAT(faults_of({first, next}), IsEmpty());
  first.promised = 6;
  EXPECT_THAT(faults_of({first, next}), ElementsAre(HasSubstr("overlaps")));
}

TEST(LockHistory, GivesAWokenHolderOnlyItsTimeToStop) {
  const auto faults = [](const Grant& first, std::int32_t paused_host) {
    const std::vector<Grant> grants{first, {.entered = 50, .last_seen = 60, .token = 2, .host = 2}};
    return audit(grants, 0, std::vector<Pause>{{.host = paused_host, .from = 10, .until = 100}}).faults;
  };
  Grant woken{.entered = 1, .last_seen = 105, .promised = 20, .token = 1, .host = 1, .time_to_stop = 5};
  EXPECT_THAT(faults(woken, 1), IsEmpty());
  EXPECT_THAT(faults(woken, 3), ElementsAre(HasSubstr("overlaps")));
  woken.promised = 51;
  EXPECT_THAT(faults(woken, 1), ElementsAre(HasSubstr("overlaps")));
  woken.entered = 101;
  EXPECT_THAT(faults(woken, 1), IsEmpty());
  woken.last_seen = 106;
  EXPECT_THAT(faults(woken, 1), ElementsAre(HasSubstr("after waking")));
}

TEST(LockHistory, LetsAMinimumHoldEndEarlyOnlyWithEveryMembersState) {
  std::vector<MinimumHold> holds{{.granted = 11, .asked = 10, .length = 20, .token = 1},
                                 {.granted = 30, .asked = 28, .token = 2}};
  EXPECT_THAT(audit_holds(holds), IsEmpty());
  holds[1].granted = 29;
  EXPECT_THAT(audit_holds(holds, std::vector<std::int64_t>{9, 31}), ElementsAre(HasSubstr("early")));
  EXPECT_THAT(audit_holds(holds, std::vector<std::int64_t>{20}), IsEmpty());
  holds[0].token = 3;
  EXPECT_THAT(audit_holds(holds, std::vector<std::int64_t>{20}), ElementsAre(HasSubstr("order")));
}

TEST(LockHistory, OrdersTokensExceptAmongReaders) {
  const Grant reader{.entered = 1, .last_seen = 4, .token = 7, .shared = true};
  EXPECT_THAT(faults_of({reader, {.entered = 3, .last_seen = 4, .token = 7, .shared = true}}), IsEmpty());
  EXPECT_THAT(faults_of({reader, {.entered = 5, .last_seen = 6, .token = 7}}),
              ElementsAre(HasSubstr("order")));
}

TEST(LockHistory, FindsALostUpdate) {
  EXPECT_THAT(faults_of({{.entered = 1, .last_seen = 2, .token = 1, .wrote = 1},
                         {.entered = 3, .last_seen = 4, .token = 2, .wrote = 1}},
                        1),
              ElementsAre(HasSubstr("lost")));
}

TEST(LockHistory, TheResourceRefusesAnOlderToken) {
  Resource resource;
  EXPECT_EQ(resource.read(1), 0);
  EXPECT_EQ(resource.read(2), 0);
  EXPECT_FALSE(resource.write(1, 1));
  EXPECT_FALSE(resource.read(1));
  EXPECT_TRUE(resource.write(2, 1));
  EXPECT_EQ(resource.value(), 1);
}

}  // namespace
}  // namespace tacet::lock_faults
