#include <algorithm>
#include <atomic>
#include <cstring>
#include <vector>

#include "mailbox/ranks.hpp"
#include "tacet/base/error.hpp"

namespace tacet::test {
namespace {

Buffer filled(std::size_t size, int mark) {
  Buffer buffer(size);
  std::memset(buffer.data(), mark, size);
  return buffer;
}

Packet next_packet(Channel& channel) {
  Packet packet;
  for (Idler idler(channel.transport()); !channel.receive(packet);) idler.pause();
  return packet;
}

TEST(Transport, KeepsOrderAcrossEverySizeThatChangesThePath) {
  std::vector<std::size_t> sizes{0, 1, 3'000'000, 7};
  for (const std::size_t edge : {4096, 63 << 10, 256 << 10, 512 << 10}) {
    for (const std::size_t size : {edge - 9, edge - 8, edge - 7, edge, std::size_t{2}}) sizes.push_back(size);
  }
  on_ranks(3, [&](Transport& transport) {
    Channel channel(transport);
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      for (Rank to = 0; to < transport.size(); ++to)
        channel.send_batch(to, filled(sizes[i], static_cast<int>(i)));
    }
    std::vector<std::size_t> seen(transport.size());
    for (std::size_t left = sizes.size() * seen.size(); left > 0; --left) {
      const Packet packet = next_packet(channel);
      const std::size_t i = seen[packet.from]++;
      ASSERT_EQ(packet.data.size(), sizes[i]);
      ASSERT_EQ(std::memcmp(packet.data.data(), filled(sizes[i], static_cast<int>(i)).data(), sizes[i]), 0);
    }
  });
}

TEST(Transport, ChannelsNeverMeetAndKeepWhatArrivesBeforeTheyOpen) {
  on_ranks(2, [](Transport& transport) {
    Channel first(transport);
    if (transport.rank() == 0) {
      Channel second(transport);
      Channel third(transport);
      for (int i = 0; i < 1000; ++i) second.send(1, filled(2, i).bytes());
      third.send(1, filled(3, 0).bytes());
      first.send(1, filled(1, 0).bytes());
      return;
    }
    EXPECT_EQ(next_packet(first).data.size(), 1U);
    {
      const Channel second_is_never_read(transport);
    }
    Channel third(transport);
    EXPECT_EQ(next_packet(third).data.size(), 3U);
    Packet packet;
    EXPECT_FALSE(first.receive(packet) || third.receive(packet));
  });
}

TEST(Transport, BacklogLastsUntilTheReceiverTakesTheBatch) {
  const auto may_take = shared<std::atomic<bool>>();
  on_ranks(2, [&](Transport& transport) {
    Channel channel(transport);
    if (transport.rank() == 1) {
      await([&] { return may_take->load(); });
      next_packet(channel);
      return;
    }
    channel.send_batch(1, filled(100, 0));
    Packet packet;
    for (int i = 0; i < 100; ++i) channel.receive(packet);
    EXPECT_EQ(channel.backlog(), 100U);
    *may_take = true;
    await([&] { return !channel.receive(packet) && channel.backlog() == 0; });
  });
}

TEST(Transport, NoRankPassesABarrierBeforeAllHaveCome) {
  const auto arrivals = shared<std::atomic<int>>();
  on_ranks(20, [&](Transport& transport) {
    Channel channel(transport);
    for (int round = 1; round <= 20; ++round) {
      ++*arrivals;
      barrier(channel);
      EXPECT_GE(*arrivals, round * transport.size());
    }
  });
}

TEST(Transport, AFailureReachesRanksThatWaitAndRanksThatHaveFinished) {
  expect_failure_everywhere(4, "out of cheese", [](Transport& transport) {
    Channel channel(transport);
    if (transport.rank() == 1) throw Error("out of cheese");
    if (transport.rank() == 0) next_packet(channel);
  });
}

TEST(Transport, ARankThatLeavesTooSoonIsAnErrorNotAHang) {
  expect_failure_everywhere(4, "rank 2 finished without creating", [](Transport& transport) {
    if (transport.rank() == 2) return;
    Channel channel(transport);
    barrier(channel);
  });
}

TEST(Transport, RefusesARankThatDoesNotExist) {
  on_ranks(2, [](Transport& transport) {
    Channel channel(transport);
    EXPECT_THROW(channel.send(2, {}), UsageError);
    EXPECT_THROW(channel.send(-1, {}), UsageError);
  });
}

}  // namespace
}  // namespace tacet::test
