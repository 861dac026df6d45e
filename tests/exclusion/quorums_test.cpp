#include <gmock/gmock.h>

#include <algorithm>

#include "tacet/base/error.hpp"
#include "tacet/protocol/faulty/quorums.hpp"

namespace tacet::quorum {
namespace {

using testing::Each;
using testing::SizeIs;

Quorums make(std::string_view kind, NodeId nodes) {
  return build(find_kind(kind, faulty::quorum_kinds()), nodes);
}

bool all_meet(const Quorums& quorums) {
  std::vector<char> member(quorums.size());
  for (const auto& one : quorums) {
    std::ranges::fill(member, 0);
    for (const NodeId node : one) member.at(node) = 1;
    for (const auto& other : quorums) {
      if (std::ranges::none_of(other, [in = member.data()](NodeId node) { return in[node] != 0; }))
        return false;
    }
  }
  return true;
}

TEST(Quorums, OfEveryKindAndSizeMeetAndHoldTheirOwner) {
  for (const Kind& kind : kinds()) {
    for (NodeId nodes = 1; nodes <= 300; nodes += nodes < 75 ? 1 : 37) {
      SCOPED_TRACE(std::string(kind.name) + " " + std::to_string(nodes));
      const Quorums quorums = build(kind, nodes);
      ASSERT_EQ(quorums.size(), nodes);
      EXPECT_TRUE(all_meet(quorums));
      for (NodeId node = 0; node < nodes; ++node) {
        EXPECT_TRUE(std::ranges::is_sorted(quorums[node]) && std::ranges::binary_search(quorums[node], node));
      }
    }
  }
}

TEST(Quorums, BilliardHasQSitesForEachOddQ) {
  EXPECT_EQ(make("billiard", 4), (Quorums{{0, 1, 2}, {1, 2, 3}, {0, 2, 3}, {0, 1, 3}}));
  for (NodeId q = 5; q <= 31; q += 2) {
    const Quorums quorums = make("billiard", (q * q - 1) / 2);
    EXPECT_THAT(quorums, Each(SizeIs(q)));
    EXPECT_EQ(std::ranges::min(loads(quorums)), 3U);
    EXPECT_EQ(std::ranges::max(loads(quorums)), 2 * q - 3);
  }
}

TEST(Quorums, ProjectivePlanesExistForPrimePowers) {
  for (const NodeId q : {2, 3, 4, 5, 7, 8, 9, 16, 25}) {
    const Quorums quorums = make("projective", q * q + q + 1);
    EXPECT_THAT(quorums, Each(SizeIs(q + 1)));
    EXPECT_THAT(loads(quorums), Each(q + 1));
    EXPECT_TRUE(all_meet(quorums)) << q;
  }
}

TEST(Quorums, CyclicOnesAreSmallAndEvenlyLoaded) {
  for (const auto& [nodes, size] : {std::pair{13U, 4U}, {20, 6}, {21, 5}, {31, 6}, {1000, 39}}) {
    EXPECT_THAT(loads(make("cyclic", nodes)), Each(size)) << nodes;
  }
}

TEST(Quorums, TrimmingBilliardBreaksThemAtTheKnownSizes) {
  for (NodeId n = 2; n <= 60; ++n) {
    const bool broken =
        (n >= 5 && n <= 8) || (n >= 13 && n <= 19) || (n >= 25 && n <= 34) || (n >= 41 && n <= 53);
    EXPECT_EQ(all_meet(make("billiard-trimmed", n)), !broken) << n;
  }
}

TEST(Quorums, RefuseSizesOutOfRangeAndUnknownKinds) {
  EXPECT_THROW(make("grid", 0), UsageError);
  EXPECT_THROW(make("grid", 100'001), UsageError);
  EXPECT_THROW(make("majority", 10'001), UsageError);
  EXPECT_THROW(find_kind("billiard-trimmed"), UsageError);
}

}  // namespace
}  // namespace tacet::quorum
