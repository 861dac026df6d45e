#include <gtest/gtest.h>

#include <bitset>
#include <chrono>
#include <deque>
#include <list>
#include <map>
#include <queue>
#include <set>
#include <stack>
#include <unordered_map>
#include <unordered_set>

#include "tacet/base/detail/describe.hpp"
#include "tacet/base/detail/wire.hpp"
#include "tacet/base/error.hpp"
#include "tacet/machine/detail/types.hpp"

namespace tacet {
namespace {

using OldestFirst = std::priority_queue<Stamp, std::vector<Stamp>, std::greater<>>;

struct Everything {
  std::queue<Stamp> queue;
  std::stack<Stamp> stack;
  OldestFirst heap;
  std::bitset<10> bits;
  Stamp grid[2][1] = {};
  char word[2] = {};
  std::array<Stamp, 1> array{};
  std::vector<bool> flags;
  std::deque<Stamp> deque;
  std::list<Stamp> list;
  std::set<std::pair<Stamp, int>> set;
  std::multimap<Stamp, Stamp> multimap;
  std::unordered_map<int, Stamp> hashed;
  std::chrono::milliseconds wait{};
  std::vector<std::monostate> tokens;
  TACET_FIELDS(queue, stack, heap, bits, grid, word, array, flags, deque, list, set, multimap, hashed, wait,
               tokens);
};

// Each stamp is 10 * tens, plus a digit.
Everything sample(std::uint64_t tens) {
  const auto at = [&](std::uint64_t units) { return Stamp{10 * tens + units}; };
  Everything all{.queue = {},
                 .stack = {},
                 .heap = {},
                 .bits = 0b10'0000'0010,
                 .grid = {{at(1)}, {at(2)}},
                 .word = {'h', 'i'},
                 .array = {at(3)},
                 .flags = {true, false},
                 .deque = {at(4)},
                 .list = {at(5)},
                 .set = {{at(7), 0}, {at(6), 1}},
                 .multimap = {{at(1), at(3)}, {at(1), at(2)}},
                 .hashed = {{1, at(8)}, {2, at(9)}},
                 .wait = std::chrono::milliseconds(-5),
                 .tokens = {{}, {}}};
  for (const std::uint64_t units : {2, 3, 1}) {
    all.queue.push(at(units));
    all.stack.push(at(units));
    all.heap.push(at(units));
  }
  return all;
}

TEST(Containers, AreReadBackAndShown) {
  const wire::Bytes bytes = wire::to_bytes(sample(1));
  Everything other = sample(2);
  wire::Reader in(bytes);
  wire::decode(in, other);
  EXPECT_EQ(
      join_variables(variables_of(other)),
      "queue=[12,13,11] stack=[12,13,11] heap=[11,12,13] bits=[1,9] grid=[[11],[12]] word=hi array=[13] "
      "flags=[true,false] deque=[14] list=[15] set=[(16,1),(17,0)] multimap=[(11,13),(11,12)] "
      "hashed=[(1,18),(2,19)] wait=-5 tokens=[(),()]");
  EXPECT_EQ(other.heap.top(), Stamp{11});
}

TEST(Containers, ShowEveryStamp) {
  Everything all = sample(1);
  for_each_part<Stamp>(all, [](Stamp& stamp) { stamp.value += 10; });
  EXPECT_EQ(describe(all), describe(sample(2)));
}

TEST(Containers, GiveEqualBytesWhateverTheirHistory) {
  std::unordered_set<int> up;
  std::unordered_set<int> down(1000);
  std::priority_queue<int> rising;
  std::priority_queue<int> falling;
  for (int i = 0; i <= 20; ++i) {
    up.insert(i);
    down.insert(20 - i);
    rising.push(i);
    falling.push(20 - i);
  }
  EXPECT_EQ(wire::to_bytes(up), wire::to_bytes(down));
  EXPECT_EQ(describe(up), describe(down));
  EXPECT_EQ(wire::to_bytes(rising), wire::to_bytes(falling));
}

TEST(Containers, KeepTheTopOfAQueueWithTies) {
  struct ByTens {
    bool operator()(int a, int b) const { return a / 10 < b / 10; }
  };
  using Queue = std::priority_queue<int, std::vector<int>, ByTens>;
  Queue queue;
  for (int i = 0; i < 40; ++i) queue.push(i * 7 % 20);
  const wire::Bytes bytes = wire::to_bytes(queue);
  EXPECT_EQ(wire::from_bytes<Queue>(bytes).top(), queue.top());
  EXPECT_EQ(wire::to_bytes(wire::from_bytes<Queue>(bytes)), bytes);
}

TEST(Containers, RefuseBadBytes) {
  EXPECT_THROW(wire::from_bytes<std::bitset<3>>(wire::to_bytes(8U)), PeerError);
  EXPECT_THROW(wire::from_bytes<std::priority_queue<int>>(wire::to_bytes(std::vector{1, 2})), PeerError);
  EXPECT_THROW(wire::from_bytes<std::vector<std::monostate>>(wire::to_bytes(5000U)), PeerError);
}

}  // namespace
}  // namespace tacet
