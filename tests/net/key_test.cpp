#include "tacet/net/key.hpp"

#include <gmock/gmock.h>

#include "tacet/base/error.hpp"

namespace tacet::net {
namespace {

TEST(Key, SurvivesAnEditorButNotDamage) {
  const std::string digits = "00FF" + std::string(60, 'a');
  const Key key = Key::parse("tacet-key-1 " + digits + "\n", "k");
  EXPECT_EQ(key.secrets.at(0).bytes[1], 0xFF);
  EXPECT_EQ(Key::parse("\xEF\xBB\xBF\r\nTACET-KEY-1\t" + digits + " \r\n\r\n", "k").secrets, key.secrets);
  for (const std::string& bad :
       {std::string(), digits, "tacet-key-1 " + digits.substr(2), "tacet-key-2 " + digits,
        "tacet-key-1 zz" + digits.substr(2), "tacet-key-1 " + digits + "00"}) {
    EXPECT_THROW(Key::parse(bad, "k"), UsageError) << bad;
  }
}

std::string line(char digit) { return "tacet-key-1 " + std::string(64, digit) + "\n"; }

TEST(Key, ReadsFilesThatWereJoinedAndKeepsTheLastNewest) {
  const Key key = Key::parse(line('1') + line('2') + "\xEF\xBB\xBF" + line('1'), "k");
  ASSERT_EQ(key.secrets.size(), 2U);
  EXPECT_EQ(key.secrets[0].bytes[31], 0x22);
  EXPECT_EQ(key.secrets[1].bytes[31], 0x11);
}

TEST(Key, RefusesADamagedOrNinthSecret) {
  using testing::HasSubstr;
  using testing::ThrowsMessage;
  EXPECT_THAT([] { Key::parse(line('1') + line('2').substr(0, 40), "k"); },
              ThrowsMessage<UsageError>(HasSubstr("after key 1")));
  std::string text;
  for (char digit = '1'; digit <= '8'; ++digit) text += line(digit);
  EXPECT_EQ(Key::parse(text, "k").secrets.size(), 8U);
  EXPECT_THAT([&] { Key::parse(text + line('9'), "k"); }, ThrowsMessage<UsageError>(HasSubstr("most is 8")));
}

// As `head -c 32 /dev/zero | sha256sum` begins. Hosts find their common secret by it.
TEST(Key, AnIdIsTheStartOfTheSecretsDigest) { EXPECT_EQ(Secret{}.id(), "66687AADF862BD77"); }

}  // namespace
}  // namespace tacet::net
