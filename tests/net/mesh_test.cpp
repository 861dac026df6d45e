#include "tacet/net/mesh.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <list>
#include <thread>

#include "net/host.hpp"
#include "tacet/base/error.hpp"

namespace tacet::net {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// Passes bytes between whoever connects and `target`, late. Its first `swallowed` connections lead nowhere.
class Relay {
 public:
  Relay(Loop& loop, const Address& target, std::chrono::milliseconds one_way, std::size_t swallowed = 0)
      : acceptor_(loop, std::move(listener_.socket), [=, this, &loop](Descriptor near) {
          Pair& pair = pairs_.emplace_back();
          const auto pass_to = [=, this, &loop](std::optional<Stream>& to) {
            const auto received = [=, this, &loop, &to](View bytes) {
              const auto deliver = [&to, copy = Buffer(bytes.begin(), bytes.end())]() mutable {
                if (to) to->write(copy);
              };
              timers_.emplace_back(loop, deliver).start(one_way);
            };
            return Stream::Events{.received = received, .closed = [](auto&) {}};
          };
          pair.near.emplace(loop, std::move(near), pass_to(pair.far));
          if (pairs_.size() <= swallowed) return;
          pair.dial.emplace(loop, target, [=, &loop, &pair](Descriptor far, auto&) {
            pair.far.emplace(loop, std::move(far), pass_to(pair.near));
          });
        }) {}

  const Address& address() const { return listener_.address; }

 private:
  struct Pair {
    std::optional<Stream> near;
    std::optional<Stream> far;
    std::optional<Dial> dial;
  };

  Listener listener_ = Listener::bind({"127.0.0.1", 0});
  std::list<Pair> pairs_;
  std::list<Timer> timers_;
  Acceptor acceptor_;
};

class MeshTest : public LoopTest {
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

  // A host of an open network, which listens at `members[place]`.
  MeshOptions guest(PeerId place) const {
    MeshOptions open = options(place);
    open.members.clear();
    open.self.reset();
    open.admit_guests = true;
    return open;
  }

  MeshOptions guest(PeerId place, std::vector<Secret> secrets) const {
    MeshOptions open = guest(place);
    open.key = Key{std::move(secrets)};
    return open;
  }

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
  run_for(100ms);
  EXPECT_EQ(caller.ups, 1) << "neither is dialled again";
}

TEST_F(MeshTest, EndsTalkIfTheyShareAnySecretWhicheverDials) {
  const std::vector all{Secret::generate(), Secret::generate(), Secret::generate()};
  const auto subset = [&](unsigned bits) {
    std::vector<Secret> chosen;
    for (unsigned i = 0; i < all.size(); ++i) {
      if ((bits >> i & 1U) != 0) chosen.push_back(all[i]);
    }
    return chosen;
  };
  for (unsigned ours = 1; ours < 8; ++ours) {
    for (unsigned theirs = 1; theirs < 8; ++theirs) {
      SCOPED_TRACE(std::to_string(ours) + " dials " + std::to_string(theirs));
      listeners[1] = Listener::bind({"127.0.0.1", 0});
      Host caller(loop, guest(0, subset(ours)));
      const Host called(loop, guest(1, subset(theirs)));
      const PeerId id = caller.mesh.invite(listeners[1].address);
      ASSERT_TRUE(run_until([&] { return called.ups > 0 || !caller.refusals.empty(); }));
      const bool shared = (ours & theirs) != 0;
      EXPECT_EQ(caller.mesh.is_up(id), shared);
      EXPECT_EQ(called.refusals.empty(), shared);
    }
  }
}

TEST_F(MeshTest, ANewKeyClosesOnlyTheLinksWhoseSecretIsGone) {
  const Secret old = Secret::generate();
  const Secret fresh = Secret::generate();
  Host hub(loop, guest(0, {old}));
  Host stale(loop, guest(1, {old}));
  Host current(loop, guest(2, {old, fresh}));
  stale.mesh.invite(members[0]);
  ASSERT_TRUE(run_until([&] { return hub.ups == 1; }));
  loop.post([&] {
    hub.mesh.set_key({{old, fresh}});
    current.mesh.invite(members[0]);
  });
  ASSERT_TRUE(run_until([&] { return hub.ups == 2; }));
  EXPECT_TRUE(hub.downs.empty());

  loop.post([&] {
    hub.mesh.set_key({{fresh}});
    EXPECT_TRUE(hub.downs.empty()) << "no event comes from inside a call";
  });
  ASSERT_TRUE(run_until([&] { return !stale.downs.empty(); }));
  const PeerId again = stale.mesh.invite(members[0]);
  ASSERT_TRUE(run_until([&] { return !stale.refusals.empty(); }));
  EXPECT_THAT(stale.mesh.status(again).trouble, HasSubstr("key file"));
  EXPECT_THAT(hub.downs, testing::ElementsAre(HasSubstr("retired")));
  EXPECT_TRUE(hub.mesh.is_up(1));
}

TEST_F(MeshTest, AHandshakeUnderARetiredSecretMakesNoLink) {
  Host caller(loop, guest(0));
  Host called(loop, guest(1));
  // The listener comes up last, when the dialer's confirmation arrives.
  caller.after_up = [&](PeerId) { called.mesh.set_key(Key::generate()); };
  caller.mesh.invite(members[1]);
  ASSERT_TRUE(run_until([&] { return !caller.downs.empty(); }));
  EXPECT_EQ(called.ups, 0);
}

TEST_F(MeshTest, AnInvitationRenewedAfterALinkThatFailedAtOnceBacksOff) {
  Host caller(loop, guest(0));
  Host called(loop, guest(1));
  called.after_up = [&](PeerId peer) {
    EXPECT_EQ(called.mesh.status(peer).host, "127.0.0.1");
    called.mesh.close(peer);
  };
  caller.after_down = [&] {
    EXPECT_EQ(caller.mesh.status(caller.mesh.invite(members[1])).trouble, "it closed the connection");
  };
  const auto start = Clock::now();
  caller.mesh.invite(members[1]);
  ASSERT_TRUE(run_until([&] { return caller.ups == 10; }));
  EXPECT_GT(Clock::now() - start, 500ms);
}

TEST_F(MeshTest, APendingInvitationGivesItsLastFailure) {
  Host caller(loop, guest(0));
  listeners[1].socket.reset();
  const PeerId id = caller.mesh.invite(members[1]);
  EXPECT_TRUE(run_until([&] { return caller.mesh.status(id).trouble == error_text(ECONNREFUSED); }));
}

TEST_F(MeshTest, ClosingALinkToASilentGuestEndsInOnDown) {
  Loop frozen_loop;
  const Host frozen(frozen_loop, guest(1));
  MeshOptions impatient = guest(0);
  impatient.heartbeat = 20ms;
  impatient.silence = 400ms;
  Host caller(loop, std::move(impatient));
  caller.after_up = [&](PeerId peer) { caller.mesh.close(peer); };
  caller.mesh.invite(members[1]);
  ASSERT_TRUE(run_until([&] {
    while (caller.ups == 0 && frozen_loop.poll_one()) continue;
    return !caller.downs.empty();
  }));
  EXPECT_THAT(caller.downs[0], HasSubstr("no answer"));
}

TEST_F(MeshTest, ALinkComesUpAndStaysUpWhenARoundTripTakesMostOfTheSilence) {
  const auto like_an_agent = [&](PeerId place) {
    MeshOptions open = guest(place);
    open.heartbeat = 250ms;
    open.silence = 2s;
    return open;
  };
  Host caller(loop, like_an_agent(0));
  const Host called(loop, like_an_agent(1));
  const Relay relay(loop, members[1], 750ms);
  const PeerId id = caller.mesh.invite(relay.address());
  ASSERT_TRUE(run_until([&] { return called.ups == 1; }, 20s));
  run_for(3s);
  EXPECT_TRUE(caller.downs.empty() && called.downs.empty());
  EXPECT_GE(caller.mesh.status(id).round_trip, 1500ms);
}

TEST_F(MeshTest, AStalledHandshakeDoesNotDelayTheNextDial) {
  MeshOptions open = guest(0);
  open.silence = 2s;
  Host caller(loop, std::move(open));
  const Host called(loop, guest(1));
  const Relay relay(loop, members[1], 100ms, 1);
  caller.mesh.invite(relay.address());
  EXPECT_TRUE(run_until([&] { return caller.ups == 1; }, 8s)) << "the first handshake is given 10 s";
}

TEST_F(MeshTest, WithNoDescriptorsLeftItSaysSoOnceAndRecovers) {
  Loop callers_loop;
  Host caller(callers_loop, guest(0));
  const Host called(loop, guest(1));
  caller.mesh.invite(members[1]);
  while (callers_loop.run_one(50ms)) continue;

  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
  const rlimit none{.rlim_cur = 0, .rlim_max = usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
  int callbacks = 0;
  for (const auto end = Clock::now() + 500ms; Clock::now() < end || callbacks == 0;)
    callbacks += loop.run_one(10ms) ? 1 : 0;
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);

  EXPECT_LT(callbacks, 30);
  EXPECT_THAT(called.refusals, testing::ElementsAre(HasSubstr(error_text(EMFILE))));
  EXPECT_TRUE(run_until([&] {
    while (callers_loop.poll_one()) continue;
    return called.ups == 1;
  }));
}

TEST_F(MeshTest, StaysOnLoopbackWithoutAKey) {
  MeshOptions keyless = options(0);  // The first member dials nobody.
  keyless.key.reset();
  keyless.members[2].host = "0.0.0.0";
  EXPECT_THROW(Host(loop, std::move(keyless)), UsageError);
}

}  // namespace
}  // namespace tacet::net
