// Names and name servers, in a network and an /etc of the test's own.

#include <gmock/gmock.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>

#include <filesystem>
#include <fstream>
#include <list>

#include "net/host.hpp"
#include "tacet/base/error.hpp"

namespace tacet::net {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

bool write(const std::string& path, const std::string& text) {
  return (std::ofstream(path) << text << std::flush).good();
}

bool isolate() {
  const std::string user = "0 " + std::to_string(geteuid()) + " 1";
  const std::string group = "0 " + std::to_string(getegid()) + " 1";
  if (unshare(CLONE_NEWNET | CLONE_NEWNS) != 0 &&
      (unshare(CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWNS) != 0 || !write("/proc/self/setgroups", "deny") ||
       !write("/proc/self/uid_map", user) || !write("/proc/self/gid_map", group))) {
    return false;
  }
  if (mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) return false;
  mount("none", "/run", "tmpfs", 0, nullptr);  // Hides a caching daemon's socket.
  ifreq loopback{.ifr_ifrn = {"lo"}};
  loopback.ifr_flags = IFF_UP;
  const Descriptor any(socket(AF_INET, SOCK_DGRAM, 0));
  return mount("none", "/etc", "tmpfs", 0, nullptr) == 0 && ioctl(any.get(), SIOCSIFFLAGS, &loopback) == 0;
}

std::size_t threads() {
  return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
}

class Names : public LoopTest {
 protected:
  // Far less than a look-up takes to time out.
  static constexpr auto soon = 15s;

  static void SetUpTestSuite() {
    if (!isolate()) {
      std::puts("skipped: needs network and mount namespaces");
      std::exit(77);
    }
    write("/etc/host.conf", "multi on\n");
    write("/etc/resolv.conf", "nameserver 127.0.0.1\noptions timeout:30 attempts:5\n");
  }

  Names() { write("/etc/nsswitch.conf", "hosts: files dns\n"); }

  // Without one, a query is refused at once.
  static Descriptor silent_name_server() {
    Descriptor server(socket(AF_INET, SOCK_DGRAM, 0));
    const sockaddr_in at{AF_INET, htons(53), {htonl(INADDR_LOOPBACK)}, {}};
    EXPECT_EQ(bind(server.get(), reinterpret_cast<const sockaddr*>(&at), sizeof at), 0);
    return server;
  }

  MeshOptions guest(const Address& listen) const {
    return {.listener = Listener::bind(listen), .key = key, .admit_guests = true};
  }

  // Empty if it connects.
  std::string failure_to_dial(const Address& address) {
    std::optional<std::string> outcome;
    const Dial dial(loop, address, [&](Descriptor, const std::string& failure) { outcome = failure; });
    run_until([&] { return outcome.has_value(); }, soon);
    return outcome.value_or("still dialing");
  }

  Key key = Key::generate();
};

TEST_F(Names, ANameThatTimesOutDelaysNoOtherAndNoEnd) {
  const Descriptor server = silent_name_server();
  write("/etc/hosts", "127.0.0.5 good\n");
  const auto start = Clock::now();
  {
    Loop own_loop;
    const Host called(own_loop, guest({"good", 7600}));
    Host caller(own_loop, {.key = key});
    const PeerId lost = caller.mesh.invite({"lost", 7600});
    caller.mesh.invite({"good", 7600});
    while (caller.ups == 0 && Clock::now() < start + soon) own_loop.run_one(10ms);
    EXPECT_EQ(caller.ups, 1);
    EXPECT_THAT(caller.mesh.status(lost).trouble, HasSubstr("the name lost could not be resolved"));
  }
  EXPECT_THAT(on_this_machine({{"gone", 1}, {"good", 1}}), testing::ElementsAre(Address{"good", 1}));
  EXPECT_LT(Clock::now() - start, soon);
}

TEST_F(Names, DialsOfOneNameShareAThread) {
  const Descriptor server = silent_name_server();
  const std::size_t before = threads();
  for (int i = 0; i < 50; ++i) const Dial abandoned(loop, {"slow", 7600}, {});
  EXPECT_LE(threads(), before + 2);  // A sanitizer may start one too.
}

TEST_F(Names, WithNoNameServerTheErrorSaysSo) {
  write("/etc/hosts", "");
  const auto says_so = HasSubstr("the name a could not be resolved");
  EXPECT_THAT(failure_to_dial({"a", 7600}), says_so);
  EXPECT_THAT([] { Listener::bind({"a", 7600}); }, ThrowsMessage<UsageError>(says_so));
  EXPECT_THAT([] { on_this_machine({{"a", 7600}}); }, ThrowsMessage<UsageError>(says_so));
}

TEST_F(Names, EachDialFollowsTheFilesAsTheyAreThen) {
  const Listener listener = Listener::bind({"127.0.0.6", 7600});
  write("/etc/hosts", "127.0.0.5 moved\n");
  EXPECT_EQ(failure_to_dial({"moved", 7600}), error_text(ECONNREFUSED));
  write("/etc/hosts", "127.0.0.6 moved\n");
  EXPECT_EQ(failure_to_dial({"moved", 7600}), "");
  write("/etc/nsswitch.conf", "hosts: dns\n");
  EXPECT_THAT(failure_to_dial({"moved", 7600}), HasSubstr("could not be resolved"));
}

TEST_F(Names, SilentAddressesGiveWayToTheNext) {
  // A listener whose queue is full drops what else arrives.
  std::list<Listener> full;
  for (const char* ip : {"::1", "127.0.0.2"}) {
    ASSERT_EQ(listen(full.emplace_back(Listener::bind({ip, 7600})).socket.get(), 0), 0);
    ASSERT_EQ(failure_to_dial({ip, 7600}), "");
  }
  const Host called(loop, guest({"127.0.0.3", 7600}));
  write("/etc/hosts", "::1 dual\n127.0.0.2 dual\n127.0.0.3 dual\n");
  Host caller(loop, {.key = key});
  const PeerId id = caller.mesh.invite({"dual", 7600});
  ASSERT_TRUE(run_until([&] { return caller.ups == 1; }, soon));
  EXPECT_EQ(caller.mesh.status(id).host, "127.0.0.3");
}

// Here 127.0.0.9 stands for the address by which other hosts know this one.
TEST_F(Names, AHostsOwnNameOnLoopbackListensEverywhere) {
  for (const char* hosts : {"127.0.1.1 a\n192.0.2.2 b\n", "127.0.0.1 localhost a\n192.0.2.2 b\n"}) {
    write("/etc/hosts", hosts);
    Host rank(loop, {.members = {{"a", 7600}, {"b", 7600}}, .self = 0, .key = key});
    EXPECT_EQ(failure_to_dial({"127.0.0.9", 7600}), "") << hosts;
    EXPECT_EQ(failure_to_dial({"::1", 7600}), "") << hosts;
  }
}

TEST_F(Names, WhatIsMeantForLoopbackStaysThere) {
  write("/etc/hosts", "127.0.0.1 localhost a\n127.0.0.2 b\n");
  for (const char* host : {"localhost", "127.0.1.1", "b"}) {
    const Listener listener = Listener::bind({host, 7600});
    EXPECT_EQ(failure_to_dial({"127.0.0.9", 7600}), error_text(ECONNREFUSED)) << host;
  }
  EXPECT_THROW(Host(loop, {.members = {{"a", 7600}}, .self = 0}), UsageError) << "a name needs a key";

  const std::vector<Address> members{{"a", 7600}, {"b", 7600}};
  const Host a(loop, {.members = members, .self = 0, .key = key});
  const Host b(loop, {.members = members, .self = 1, .key = key});
  EXPECT_TRUE(run_until([&] { return a.ups == 1; })) << "two members share this machine and a port";
}

TEST_F(Names, LocalhostLeadsNowhereElse) {
  write("/etc/hosts", "0.0.0.0 localhost\n");
  EXPECT_THAT([] { Listener::bind({"localhost", 7600}); },
              ThrowsMessage<UsageError>(HasSubstr("on loopback")));
}

}  // namespace
}  // namespace tacet::net
