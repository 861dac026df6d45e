#include "tacet/net/mesh.hpp"

#include <gmock/gmock.h>

#include <map>
#include <thread>

#include "tacet/base/error.hpp"

namespace tacet::net {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

struct Host : MeshEvents {
  Host(Loop& loop, MeshOptions options) : mesh(loop, std::move(options), *this) {}
  void on_up(PeerId /*peer*/) override { ++ups; }
  void on_frame(PeerId peer, View payload) override {
    frames[peer].emplace_back(payload.begin(), payload.end());
  }
  void on_down(PeerId /*peer*/, const std::string& reason) override { downs.push_back(reason); }
  void on_refused(const std::string& /*who*/, const std::string& reason) override {
    refusals.push_back(reason);
  }

  int ups = 0;
  std::map<PeerId, std::vector<Buffer>> frames;
  std::vector<std::string> downs;
  std::vector<std::string> refusals;
  Mesh mesh;
};

class MeshTest : public testing::Test {
 protected:
  MeshTest() {
    for (int i = 0; i < 3; ++i)
      members.push_back(listeners.emplace_back(Listener::bind({"127.0.0.1", 0})).address);
  }

  MeshOptions options(std::optional<PeerId> self) const {
    MeshOptions options{.members = members, .self = self, .key = key, .terms = "test", .name = "guest"};
    if (self) options.listener = {Descriptor(::dup(listeners[*self].socket.get())), members[*self]};
    options.max_frame = 32U << 20U;
    options.silence = 60s;
    return options;
  }

  bool run_until(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + 60s;
    while (!condition() && std::chrono::steady_clock::now() < deadline) loop.run_one(10ms);
    return condition();
  }

  Loop loop;
  Key key = Key::generate();
  std::vector<Listener> listeners;
  std::vector<Address> members;
  const Buffer note{std::byte{42}};
};

TEST_F(MeshTest, MembersStartInAnyOrderAndReconnect) {
  Host last(loop, options(2));
  auto first = std::make_unique<Host>(loop, options(0));
  Host middle(loop, options(1));
  ASSERT_TRUE(run_until([&] { return first->ups == 2 && middle.ups == 2 && last.ups == 2; }));
  ASSERT_TRUE(run_until([&] { return last.mesh.status(0).round_trip.has_value(); }));

  first.reset();
  ASSERT_TRUE(run_until([&] { return !last.mesh.is_up(0); }));
  first = std::make_unique<Host>(loop, options(0));
  ASSERT_TRUE(run_until([&] { return first->ups == 2 && last.ups == 3; }));
  loop.post([&] { last.mesh.send(0, note); });
  ASSERT_TRUE(run_until([&] { return !first->frames.empty(); }));
  EXPECT_EQ(first->frames[2], std::vector<Buffer>{note});
}

TEST_F(MeshTest, FinishDeliversABacklogSentFromAnotherThread) {
  Host a(loop, options(0));
  Host b(loop, options(1));
  ASSERT_TRUE(run_until([&] { return a.ups == 1 && b.ups == 1; }));
  const std::vector<Buffer> sent{note, Buffer(20U << 20U, std::byte{7}), note};
  std::thread sender([&] {
    const Loop::Turn turn(loop);
    for (const Buffer& frame : sent) b.mesh.send(0, frame);
    EXPECT_GT(b.mesh.queued(0), 20U << 20U);
    b.mesh.finish();
  });
  EXPECT_TRUE(run_until([&] { return !b.downs.empty(); }));
  sender.join();
  EXPECT_TRUE(a.frames[1] == sent);
}

TEST_F(MeshTest, GarbageHarmsNoLink) {
  Host a(loop, options(0));
  Host b(loop, options(1));
  std::optional<Stream> stray;
  bool closed = false;
  const Dial dial(loop, members[0], [&](Descriptor socket, const std::string& /*failure*/) {
    stray.emplace(loop, std::move(socket),
                  Stream::Events{.received = [](View) {}, .closed = [&](auto&) { closed = true; }});
    Buffer garbage(1000, std::byte{0xFF});
    stray->write(garbage);
  });
  ASSERT_TRUE(run_until([&] { return closed && a.ups == 1; }));
  EXPECT_EQ(a.refusals.size(), 1U);
  EXPECT_TRUE(a.downs.empty());
}

TEST_F(MeshTest, ASilentPeerGoesDown) {
  Loop frozen_loop;
  Host frozen(frozen_loop, options(0));
  MeshOptions impatient = options(1);
  impatient.heartbeat = 10ms;
  impatient.silence = 200ms;
  Host watcher(loop, std::move(impatient));
  ASSERT_TRUE(run_until([&] {
    while (frozen_loop.poll_one()) continue;
    return watcher.ups > 0;
  }));
  ASSERT_TRUE(run_until([&] { return !watcher.downs.empty(); }));
  EXPECT_THAT(watcher.downs[0], HasSubstr("no answer"));
}

TEST_F(MeshTest, GuestsAreNumberedAfterMembersWhereTheyAreAdmitted) {
  MeshOptions open = options(0);
  open.admit_guests = true;
  Host welcoming(loop, std::move(open));
  Host closed(loop, options(1));
  Host guest(loop, options(std::nullopt));
  ASSERT_TRUE(run_until([&] { return welcoming.mesh.is_up(3) && !guest.refusals.empty(); }));
  EXPECT_EQ(welcoming.mesh.status(3).name, "guest");
  EXPECT_THAT(guest.refusals[0], HasSubstr("not a member"));
}

TEST_F(MeshTest, ASecondCopyOfARankCannotDisplaceTheFirst) {
  MeshOptions once = options(0);
  once.redial = false;
  Host a(loop, std::move(once));
  Host b(loop, options(1));
  ASSERT_TRUE(run_until([&] { return a.ups == 1; }));
  Host copy(loop, options(1));
  ASSERT_TRUE(run_until([&] { return !copy.refusals.empty(); }));
  EXPECT_TRUE(a.downs.empty());
}

TEST_F(MeshTest, RefusesAnotherMemberList) {
  Host a(loop, options(0));
  MeshOptions shorter = options(1);
  shorter.members.pop_back();
  Host b(loop, std::move(shorter));
  ASSERT_TRUE(run_until([&] { return !b.refusals.empty(); }));
  EXPECT_THAT(b.refusals[0], HasSubstr("lists of peers"));
  EXPECT_EQ(a.ups, 0);
}

TEST_F(MeshTest, BothEndsNameTheKeyIfItDiffersOrOneHasNone) {
  const std::optional<Key> other = Key::generate();
  const std::optional<Key> none;
  for (const auto& [listeners_key, dialers_key] : {std::pair(other, none), {none, other}, {key, other}}) {
    MeshOptions first = options(0);
    MeshOptions second = options(1);
    first.key = listeners_key;
    second.key = dialers_key;
    const Host listener(loop, std::move(first));
    const Host dialer(loop, std::move(second));
    ASSERT_TRUE(run_until([&] { return !dialer.refusals.empty() && !listener.refusals.empty(); }));
    EXPECT_THAT(dialer.mesh.status(0).trouble, HasSubstr("key file"));
    EXPECT_THAT(listener.mesh.status(1).trouble, HasSubstr("key file"));
  }
}

TEST_F(MeshTest, GuestsInviteEachOtherAndCloseAfterWhatIsQueued) {
  const auto guest = [&](PeerId place) {
    MeshOptions open = options(place);
    open.members.clear();
    open.self.reset();
    open.admit_guests = true;
    return open;
  };
  Host caller(loop, guest(0));
  Host called(loop, guest(1));
  const PeerId unanswered = caller.mesh.invite(members[2]);
  const PeerId answered = caller.mesh.invite(members[1]);
  ASSERT_TRUE(run_until([&] { return caller.ups == 1 && called.ups == 1; }));
  EXPECT_FALSE(caller.mesh.is_up(unanswered));
  {
    const Loop::Turn turn(loop);
    caller.mesh.close(unanswered);
    caller.mesh.send(answered, note);
    caller.mesh.close(answered);
  }
  ASSERT_TRUE(run_until([&] { return caller.downs.size() == 1 && called.downs.size() == 1; }));
  EXPECT_THAT(called.frames[0], testing::ElementsAre(note));

  const Host late(loop, guest(2));
  for (const auto end = std::chrono::steady_clock::now() + 100ms; std::chrono::steady_clock::now() < end;)
    loop.run_one(10ms);
  EXPECT_EQ(caller.ups, 1) << "neither is dialled again";
}

TEST_F(MeshTest, StaysOnLoopbackWithoutAKey) {
  MeshOptions keyless = options(0);  // The first member dials nobody.
  keyless.key.reset();
  keyless.members[2].host = "0.0.0.0";
  EXPECT_THROW(Host(loop, std::move(keyless)), UsageError);
}

}  // namespace
}  // namespace tacet::net
