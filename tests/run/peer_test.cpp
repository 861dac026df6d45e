#include <csignal>
#include <filesystem>
#include <thread>

#include "run/machines.hpp"
#include "run/processes.hpp"
#include "tacet/base/detail/random.hpp"
#include "tacet/net/key.hpp"
#include "tacet/protocol/catalogue.hpp"

namespace tacet::test {
namespace {

using namespace std::chrono_literals;
using End = Record::End;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

enum Count : std::uint8_t { steps, resent, in_doubt, links_lost, engaged, flag };

// Does one step of each task that it gets, and passes the rest to some neighbour.
struct Worker {
  Worker(Shared& all, const PeerOptions& options)
      : shared(all),
        counts(all.peers[options.id].counts),
        random(options.id),
        peer(options,
             {.message =
                  [this](NodeId /*from*/, std::string_view task) {
                    ++counts[steps];
                    if (task.size() > 1) pass(task.substr(1));
                    --shared.work_left;
                  },
              .lost =
                  [this](NodeId /*to*/, std::string_view task, bool doubt) {
                    ++counts[doubt ? in_doubt : resent];
                    pass(task);
                  },
              .link_down = [this](NodeId /*peer*/, const std::string& /*why*/) { ++counts[links_lost]; }}) {}

  void pass(std::string_view task) {
    const std::vector<NodeId> neighbours = peer.neighbours();
    peer.send(neighbours.at(random.below(neighbours.size())), task);
  }
  void begin(std::size_t length, NodeId to = no_node) {
    shared.work_left += static_cast<std::int64_t>(length);
    const std::string task(length, '.');
    to == no_node ? pass(task) : peer.send(to, task);
  }
  // Stays active, so that no wave gets past.
  void stay_active_until(const std::function<bool()>& condition) {
    ++shared.work_left;
    shared.peers[peer.id()].started = true;
    await([&] { return peer.poll(), condition(); });
    --shared.work_left;
  }
  void rest_until(const std::function<bool()>& condition) {
    await([&] { return peer.wait_for(1ms) || condition(); });
  }

  Shared& shared;
  decltype(Record::counts)& counts;
  Random random;
  Peer peer;
};

class Peers : public Processes {
 protected:
  std::int64_t sum(Count count) const {
    std::int64_t total = 0;
    for (const Record& record : shared.peers) total += record.counts[count];
    return total;
  }
  void await_started(NodeId count) const {
    await([&] {
      return std::all_of(&shared.peers[0], &shared.peers[count],
                         [](auto& peer) { return peer.started.load(); });
    });
  }
  // Peer 0 is active until stage 1.
  Main held_by_first() {
    return [this](const PeerOptions& options) {
      Worker worker(shared, options);
      if (options.id == 0) worker.stay_active_until([&] { return shared.stage > 0; });
      verdict(worker.peer);
    };
  }
  void expect_end(NodeId id, End end, const std::string& words) const {
    EXPECT_FALSE(shared.peers[id].verdict) << id;
    EXPECT_EQ(shared.peers[id].end, end) << id;
    EXPECT_THAT(shared.peers[id].error.data(), HasSubstr(words)) << id;
  }
};

// Peer 0 stays active, so the wave that reaches 3 and 4 cannot end. Their link runs through the relay.
TEST_F(Peers, FiveFindTerminationWhileOneJoinsAndALinkIsCutInMidWave) {
  const std::string key_file = testing::TempDir() + "peer-key-" + std::to_string(getpid());
  net::Key::generate().save(common.key_file = key_file);
  const Main main = [&](PeerOptions options) {
    if (options.id == 4) options.neighbours[3] = address_of(relay);
    Worker worker(shared, options);
    if (options.id == 0) {
      worker.stay_active_until(
          [&] { return shared.peers[3].counts[links_lost] > 0 && shared.peers[5].started; });
      worker.begin(200, 1);
      // A step is done at the newcomer.
      worker.stay_active_until([&] {
        if (shared.work_left == 1) worker.begin(20), ++worker.counts[flag];
        return shared.peers[5].counts[steps] > 0;
      });
      worker.begin(300);
    } else if (options.id == 3 || options.id == 4) {
      const NodeId other = 7 - options.id;
      for (bool linked = true; linked; linked = std::ranges::count(worker.peer.neighbours(), other) > 0) {
        const termination::WaveView wave = worker.peer.wave();
        worker.counts[engaged] = wave.engaged ? wave.initiator + 1 : 0;
        ASSERT_FALSE(worker.peer.wait_for(1ms));
      }
    }
    verdict(worker.peer);
  };
  found_all(ring(5), main);
  start_relay(3);
  // Both ends are red, in one wave.
  await([&] {
    return shared.peers[3].counts[engaged] > 0 &&
           shared.peers[3].counts[engaged] == shared.peers[4].counts[engaged];
  });
  join(5, 2, main);
  await([&] { return shared.peers[5].started.load(); });
  signal(relay, SIGKILL);
  finish();
  std::filesystem::remove(key_file);

  expect_verdicts({0, 1, 2, 3, 4, 5}, {{0, 1}, {1, 2}, {2, 3}, {0, 4}, {2, 5}});
  EXPECT_GT(shared.peers[3].counts[engaged], 0) << "it was engaged when it last had the link";
  EXPECT_GT(shared.peers[4].counts[engaged], 0);
  EXPECT_GT(shared.peers[5].counts[steps], 0);
  EXPECT_EQ(sum(steps), 500 + 20 * sum(flag));
}

TEST_F(Peers, MessagesOnASilentLinkAreReportedAndSentAnotherWay) {
  const Main main = [&](PeerOptions options) {
    if (options.id == 2) {
      options.neighbours[1] = address_of(relay);
      options.silence = 1500ms;
    }
    Worker worker(shared, options);
    if (options.id == 2) {
      worker.stay_active_until([&] { return shared.stage > 0; });
      for (int task = 0; task < 3; ++task) worker.begin(1, 1);
    }
    verdict(worker.peer);
  };
  found_all(ring(3), main);
  start_relay(1);
  await_started(3);
  signal(relay, SIGSTOP);
  shared.stage = 1;
  await([&] { return shared.peers[0].counts[steps] == 3; });
  // Peer 1 still believes in the link.
  EXPECT_EQ(shared.peers[1].counts[links_lost], 0);
  signal(relay, SIGKILL);
  finish();
  expect_verdicts({0, 1, 2}, {{0, 1}, {0, 2}});
  EXPECT_EQ(shared.peers[2].counts[in_doubt], 3);
}

TEST_F(Peers, CensusReportsAKilledPeerAndGivesNoVerdict) {
  common.algorithm = "echo-census";
  common.size = 5;
  found_all(ring(5), held_by_first());
  await_started(5);
  signal(0, SIGKILL);
  finish();
  for (NodeId id = 1; id < 5; ++id) {
    expect_end(id, End::partitioned, "only 4 of 5");
    EXPECT_EQ(shared.peers[id].reached, 4);
  }
}

TEST_F(Peers, DynamicNamesAKilledPeerOnBothSidesOfIt) {
  found_all({{0, 1}, {0, 2}, {2, 3}}, held_by_first());
  await_started(4);
  signal(0, SIGKILL);
  finish();
  for (NodeId id = 1; id < 4; ++id) {
    expect_end(id, End::partitioned, "dead or cut off");
    EXPECT_EQ(shared.peers[id].missing, 1);
    EXPECT_EQ(shared.peers[id].reached, id == 1 ? 1 : 2);
  }
}

TEST_F(Peers, ADetectorForFixedLinksFailsWhenOneIsLost) {
  common.algorithm = "echo-snapshot";
  found_all(ring(4), held_by_first());
  await_started(4);
  signal(0, SIGKILL);
  finish();
  for (NodeId id = 1; id < 4; ++id) expect_end(id, End::peer_error, "does not tolerate");
}

TEST_F(Peers, OneLeavesAndLinksComeAndGoUnderLoadAndNoStepIsLostOrRepeated) {
  found_all(ring(5), [&](const PeerOptions& options) {
    Worker worker(shared, options);
    for (int task = 0; task < 4; ++task) worker.begin(200);
    if (options.id == 0) {
      worker.stay_active_until([&] { return shared.peers[2].end != End::none; });
    } else if (options.id == 1) {
      EXPECT_EQ(worker.peer.connect(address_of(3)), 3);
      worker.peer.disconnect(0);
      EXPECT_THAT(worker.peer.neighbours(), ElementsAre(2, 3));
      shared.stage = 1;
    } else if (options.id == 2) {
      worker.rest_until([&] { return shared.stage > 0; });
      return worker.peer.leave();
    }
    verdict(worker.peer);
  });
  finish();
  EXPECT_EQ(shared.peers[2].end, End::returned);
  expect_verdicts({0, 1, 3, 4}, {{1, 3}, {3, 4}, {0, 4}});
  EXPECT_EQ(sum(steps), 5 * 4 * 200);
  EXPECT_EQ(sum(in_doubt), 0);
}

TEST_F(Peers, LeavingThatSplitsTheNetworkGivesNoVerdict) {
  found_all({{0, 1}, {1, 2}}, [&](const PeerOptions& options) {
    Worker worker(shared, options);
    if (options.id == 1) return worker.peer.leave();
    if (options.id == 0) worker.stay_active_until([&] { return shared.peers[2].end != End::none; });
    verdict(worker.peer);
  });
  finish();
  expect_end(0, End::partitioned, "[2]");
  expect_end(2, End::partitioned, "[0]");
}

TEST_F(Peers, TwoThatDialEachOtherAtOnceEndUpLinked) {
  found_all({{0, 1}, {0, 2}}, [&](const PeerOptions& options) {
    Worker worker(shared, options);
    if (options.id > 0) {
      const std::string other = address_of(3 - options.id);
      for (++shared.stage; shared.stage < 2;) std::this_thread::yield();
      EXPECT_EQ(worker.peer.connect(other), 3 - options.id);
      ++shared.stage;
      worker.stay_active_until([&] { return shared.stage == 4 && worker.peer.neighbours().size() == 2; });
    }
    verdict(worker.peer);
  });
  finish();
  expect_verdicts({0, 1, 2}, ring(3));
}

TEST_F(Peers, ANewcomerWithWorkIsWokenFromAfarAndAwaited) {
  found_all({{0, 1}, {1, 2}}, held_by_first());
  await_started(3);
  join(7, 2, [&](const PeerOptions& options) {
    Worker worker(shared, options);
    EXPECT_THAT([&] { worker.peer.send(2, "."); }, ThrowsMessage<UsageError>(HasSubstr("active")));
    ASSERT_TRUE(worker.peer.wake());
    shared.stage = 1;
    worker.stay_active_until(
        [end = std::chrono::steady_clock::now() + 100ms] { return std::chrono::steady_clock::now() > end; });
    worker.begin(50);
    verdict(worker.peer);
  });
  finish();
  expect_verdicts({0, 1, 2, 7}, {{0, 1}, {1, 2}, {2, 7}});
  EXPECT_EQ(sum(steps), 50);
}

TEST_F(Peers, ANewcomerAfterTheVerdictIsToldSo) {
  found_all({{0, 1}}, [&](const PeerOptions& options) {
    Peer peer(options);
    verdict(peer);
    EXPECT_FALSE(peer.wake());
    await([&] { return shared.peers[2].end != End::none; });
  });
  await([&] { return shared.peers[1].verdict.load(); });
  join(2, 1, held_by_first());
  finish();
  expect_verdicts({0, 1}, {{0, 1}});
  expect_end(2, End::peer_error, "the computation is over");
}

TEST_F(Peers, TheTreeIsTheWinningWaves) {
  const Links links{{0, 1}, {0, 2}, {1, 2}, {1, 3}, {2, 4}, {3, 4}};
  for (const char* algorithm :
       {"echo-time", "echo-priority", "echo-link-counters", "echo-elect-first", "echo-dynamic"}) {
    SCOPED_TRACE(common.algorithm = algorithm);
    std::construct_at(&shared);
    found_all(links, [&](const PeerOptions& options) {
      Worker worker(shared, options);
      worker.begin(100);
      verdict(worker.peer);
    });
    finish();
    expect_verdicts({0, 1, 2, 3, 4}, links);
    for (NodeId id = 0; id < 5; ++id) {
      EXPECT_EQ(shared.peers[id].wave.initiator, shared.peers[0].leader);
      EXPECT_EQ(shared.peers[id].wave.parent, shared.peers[0].parents[id]);
    }
  }
}

TEST_F(Peers, EverySnapshotConservesTheMoney) {
  constexpr std::int64_t each = 1000;
  constexpr std::uint64_t snapshots = 20;
  common.algorithm = "echo-snapshot";
  found_all(ring(4), [&](const PeerOptions& options) {
    std::optional<Peer> peer;
    Random random(options.id);
    std::int64_t balance = each;
    const auto pay = [&] {
      const std::uint64_t amount = random.between(0, balance);
      balance -= static_cast<std::int64_t>(amount);
      peer->send(peer->neighbours()[random.below(2)], std::string(amount, '$'));
    };
    const auto add = [&](std::uint64_t snapshot, std::int64_t amount) {
      if (snapshot <= snapshots) shared.totals[snapshot] += amount;
    };
    peer.emplace(options,
                 PeerHandlers{.message =
                                  [&](NodeId /*from*/, std::string_view money) {
                                    balance += std::ssize(money);
                                    if (shared.completed[snapshots] == 0) pay();
                                  },
                              .record = [&](std::uint64_t snapshot) { add(snapshot, balance); },
                              .in_transit =
                                  [&](std::uint64_t snapshot, NodeId /*from*/, std::string_view money) {
                                    add(snapshot, std::ssize(money));
                                    ++shared.peers[options.id].counts[flag];
                                  },
                              .snapshot_complete =
                                  [&](std::uint64_t snapshot) {
                                    if (snapshot <= snapshots)
                                      shared.completed[snapshot] = shared.totals[snapshot].load();
                                  }});
    for (int payment = 0; payment < 3; ++payment) pay();
    verdict(*peer);
  });
  finish();
  expect_verdicts({0, 1, 2, 3}, ring(4));
  for (std::uint64_t snapshot = 1; snapshot <= snapshots; ++snapshot)
    EXPECT_EQ(shared.completed[snapshot], 4 * each) << snapshot;
  EXPECT_GT(sum(flag), 0) << "some money was in transit";
}

// 0 and 1 wait for each other, and 2 for 1. Meanwhile 3 and 4 pass a ball until the deadlock is found.
TEST_F(Peers, ADeadlockIsFoundWhileOthersWork) {
  common.algorithm = "echo-deadlock";
  found_all(ring(5), [&](const PeerOptions& options) {
    std::optional<Peer> peer;
    peer.emplace(options, PeerHandlers{.message =
                                           [&](NodeId from, std::string_view ball) {
                                             if (shared.stage == 0) peer->send(from, ball);
                                           },
                                       .deadlocked =
                                           [&](const std::vector<NodeId>& peers) {
                                             if (shared.stage > 0) return;
                                             EXPECT_THAT(peers, ElementsAre(0, 1, 2));
                                             shared.stage = 1;
                                           }});
    peer->expect_from({std::array<NodeId, 5>{1, 0, 1, 4, 3}.at(options.id)});
    if (options.id == 3) peer->send(4, "ball");
    verdict(*peer);
  });
  finish();
  expect_verdicts({0, 1, 2, 3, 4}, ring(5));
  EXPECT_EQ(shared.stage, 1);
}

TEST_F(Peers, ARegisteredDetectorRunsAndAWrongOneGivesNoVerdict) {
  const Algorithm<Guess> hasty{{"hasty-on-links", "", {.links = true}},
                               [](const Site&) { return Guess(true); }};
  Catalogue own;
  own.add(std::span(&hasty, 1));
  register_algorithms(own);
  common.algorithm = hasty.info.name;
  found_all({{0, 1}}, [&](const PeerOptions& options) {
    Worker worker(shared, options);
    if (options.id == 0) {
      worker.stay_active_until([&] { return shared.stage > 0; });
      worker.begin(1);
    } else {
      EXPECT_FALSE(worker.peer.wait_for(0s));
      shared.stage = 1;
    }
    verdict(worker.peer);
  });
  finish();
  for (const NodeId id : {0, 1}) expect_end(id, End::peer_error, "whose detector had announced");
}

TEST_F(Peers, AHandlerThatThrowsEndsEveryPeerWithItsReason) {
  found_all({{0, 1}, {1, 2}}, [&](const PeerOptions& options) {
    Peer peer(options,
              {.message = [](NodeId /*from*/, std::string_view text) { throw Error(std::string(text)); }});
    if (options.id == 1) peer.send(0, "out of paper");
    verdict(peer);
  });
  finish();
  expect_end(0, End::other_error, "out of paper");
  expect_end(2, End::peer_error, "peer 0 failed: out of paper");
}

TEST_F(Peers, AStrangerIsRefusedAndDisturbsNobody) {
  found_all({{0, 1}}, held_by_first());
  await_started(2);
  const auto stranger = [&](NodeId slot, const std::function<void(PeerOptions&)>& change, const char* words) {
    join(slot, 1, [&](PeerOptions options) {
      change(options);
      Peer(options).wait();
    });
    await([&] { return shared.peers[slot].end != End::none; });
    expect_end(slot, End::peer_error, words);
  };
  stranger(2, [](PeerOptions& options) { options.size = 9; }, "differ");
  stranger(3, [](PeerOptions& options) { options.id = 1; }, "both ends are peer 1");
  stranger(4, [](PeerOptions& options) { options.id = 0; }, "has a link to peer 0 already");
  stranger(
      5, [](PeerOptions& options) { options.neighbours[1] = std::exchange(options.join, ""); },
      "is not waiting for peer 5");
  shared.stage = 1;
  finish();
  expect_verdicts({0, 1}, {{0, 1}});
}

TEST(Peer, RefusesMisuseAndStillWorks) {
  const auto refused = [](const PeerOptions& options, const char* words) {
    EXPECT_THAT([&] { Peer{options}; }, ThrowsMessage<UsageError>(HasSubstr(words)));
  };
  refused({.algorithm = "safra"}, "does not follow links");
  refused({.algorithm = "echo-census"}, "needs `size`");
  refused({.join = "127.0.0.1:0", .algorithm = "echo-snapshot"}, "does not tolerate newcomers");
  refused({.listen = "0.0.0.0:0"}, "key file is required");
  EXPECT_THAT([] { Peer({.neighbours = {{1, ""}}, .connect_timeout = 20ms}); },
              ThrowsMessage<PeerError>(HasSubstr("gave up waiting for peer 1")));

  Peer alone({.algorithm = "echo-census", .size = 1});
  EXPECT_THROW(alone.send(1, ""), UsageError);
  EXPECT_THROW(alone.connect(alone.address()), UsageError);
  EXPECT_THROW(alone.leave(), UsageError);
  EXPECT_THROW(std::ignore = alone.tree(), UsageError);
  alone.wait();
  EXPECT_EQ(alone.tree().leader, 0);
}

}  // namespace
}  // namespace tacet::test
