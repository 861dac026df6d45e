#include <gtest/gtest.h>
#include <sched.h>

#include <limits>
#include <map>
#include <thread>

#include "tacet/base/cores.hpp"
#include "tacet/base/detail/describe.hpp"
#include "tacet/base/detail/random.hpp"
#include "tacet/base/detail/wire.hpp"
#include "tacet/base/error.hpp"

namespace tacet {
namespace {

struct Ping {
  static constexpr std::string_view kind = "ping";
  std::int64_t level = 0;
  std::optional<double> ratio;
  TACET_FIELDS(level, ratio);
  bool operator==(const Ping&) const = default;
};

struct Record {
  std::string name_;
  std::vector<std::variant<bool, Ping>> items_;
  std::map<std::uint16_t, std::int64_t> totals_;
  TACET_FIELDS(name_, items_, totals_);
  bool operator==(const Record&) const = default;
};

Record sample() { return {"a b", {true, Ping{-3, {}}}, {{7, 9}}}; }

wire::Bytes bytes(std::initializer_list<int> values) {
  wire::Bytes all;
  for (const int value : values) all.push_back(static_cast<std::byte>(value));
  return all;
}

TEST(Wire, HasAFixedEncoding) {
  EXPECT_EQ(wire::to_bytes(sample()), bytes({3, 'a', ' ', 'b', 2, 0, 1, 1, 5, 0, 1, 7, 18}));
  EXPECT_EQ(wire::to_bytes(300U), bytes({0xac, 2}));
}

TEST(Wire, ReadsBackWhatItWrote) {
  Record record = sample();
  record.items_.emplace_back(Ping{std::numeric_limits<std::int64_t>::min(), -0.1});
  record.totals_[65535] = std::numeric_limits<std::int64_t>::max();
  EXPECT_EQ(wire::from_bytes<Record>(wire::to_bytes(record)), record);
}

TEST(Wire, RefusesBadBytes) {
  const wire::Bytes whole = wire::to_bytes(sample());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(wire::from_bytes<Record>(std::span(whole).first(size)), PeerError) << size;
  }
  EXPECT_THROW(wire::from_bytes<std::vector<int>>(bytes({0xff, 0xff, 0xff, 0x7f})), PeerError);
  EXPECT_THROW(wire::from_bytes<bool>(bytes({2})), PeerError);
  EXPECT_THROW(wire::from_bytes<bool>(bytes({1, 1})), PeerError);
  EXPECT_THROW((wire::from_bytes<std::variant<int, Ping>>(bytes({2, 0}))), PeerError);
  EXPECT_THROW(wire::from_bytes<std::uint64_t>(wire::Bytes(11, std::byte{0xff})), PeerError);
}

TEST(Fields, GiveTextAndParts) {
  Record record = sample();
  for_each_part<std::int64_t>(record, [](std::int64_t& number) { number *= 2; });
  EXPECT_EQ(join_variables(variables_of(record)),
            "name=a b items=[true,ping level=-6 ratio=none] totals=[(7,18)]");
}

TEST(Random, IsEvenAndHasIndependentStreams) {
  Random random(1);
  std::array<int, 6> faces{};
  for (int roll = 0; roll < 60'000; ++roll) ++faces.at(random.between(1, 6) - 1);
  for (const int count : faces) EXPECT_NEAR(count, 10'000, 400);
  EXPECT_NE(Random(1, 2).next(), Random(2, 1).next());
}

TEST(Cores, AreThoseThatTheThreadMayRunOn) {
  std::jthread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(usable_cores(), 1U);
  });
}

}  // namespace
}  // namespace tacet
