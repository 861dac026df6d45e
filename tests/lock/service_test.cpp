// The agent as a service of its host: its log, its socket, its signals and its service manager.

#include <fcntl.h>
#include <grp.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <atomic>
#include <filesystem>
#include <future>

#include "lock/harness.hpp"
#include "tacet/lock/agent/log.hpp"
#include "tacet/lock/local/socket_path.hpp"

namespace tacet::lock::test {
namespace {

using Service = LockTest;
using testing::ElementsAre;

net::Descriptor bound(int type, const std::string& path) {
  net::Descriptor socket(::socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const sockaddr_un address = socket_address(path);
  EXPECT_EQ(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  return socket;
}

// Runs `words` at the end of a line of shell.
Words after(const std::string& shell, Words words) {
  words.insert(words.begin(), {"sh", "-c", shell + " \"$@\"", "-"});
  return words;
}

TEST(Log, KeepsLittleForABlockedSinkAndCountsTheRest) {
  constexpr long written = 100'000;
  std::promise<void> unblock;
  long shown = 0;
  long dropped = 0;
  {
    const Log log([&, open = unblock.get_future().share()](const std::string& line) {
      open.wait();
      if (line.starts_with("dropped ")) {
        dropped += std::stol(line.substr(8));
      } else {
        ++shown;
      }
    });
    for (long line = 0; line < written; ++line) log.write(std::string(100, 'x'));
    unblock.set_value();
  }
  EXPECT_LT(shown, 3000);
  EXPECT_EQ(shown + dropped, written);
}

Words shown_sparingly(const Words& lines) {
  Words shown;
  {
    Log log([&](const std::string& line) { shown.push_back(line.substr(0, line.find(" ("))); });
    for (const std::string& line : lines) log.write_sparingly(line);
  }
  return shown;
}

TEST(Log, ShowsAReconnectionButNotAFlood) {
  EXPECT_THAT(shown_sparingly({"up", "down", "up", "up"}),
              ElementsAre("up", "down", "up", HasSubstr("left out 1 ")));
  Words flapping;
  Words strangers;
  for (int line = 0; line < 1000; ++line) {
    flapping.push_back(std::to_string(line % 2));
    strangers.push_back(std::to_string(line));
  }
  EXPECT_THAT(shown_sparingly(flapping).back(), HasSubstr("left out 980 "));
  EXPECT_THAT(shown_sparingly(strangers).back(), HasSubstr("left out 900 "));
}

TEST_F(Service, AnAgentWhoseLogIsFullServesAndStops) {
  ASSERT_EQ(::mkfifo("log", S_IRWXU), 0);
  const net::Descriptor pipe(::open("log", O_RDWR | O_NONBLOCK | O_CLOEXEC));
  while (::write(pipe.get(), "x", 1) == 1) {
  }
  plan(1);
  agents[0] = std::make_unique<Process>(after("exec 2> log; exec", agent_words(0)));
  await_ready(0);
  EXPECT_EQ(run(lock(0, {"x", "true"})), 0);
  stop(0);
}

TEST_F(Service, AMemberWhoseCallbackBlocksServesAndStops) {
  std::promise<void> unblock;
  const auto calls = std::make_shared<std::atomic<int>>(0);
  {
    LockMember member({.standalone = true,
                       .state_dir = "state",
                       .log = [calls, open = unblock.get_future().share()](const std::string& /*line*/) {
                         ++*calls;
                         open.wait();
                       }});
    EXPECT_TRUE(member.client().try_acquire_for("x", 30s));
  }
  unblock.set_value();
  EXPECT_TRUE(eventually([&] { return calls.use_count() == 1; }));
  EXPECT_EQ(*calls, 1);
}

TEST_F(Service, RunningOutOfDescriptorsIsLogged) {
  if (UNDER_UBSAN) GTEST_SKIP() << "UBSan needs descriptors of its own";
  form(1);
  const rlimit few{.rlim_cur = 32, .rlim_max = 32};
  ASSERT_EQ(::prlimit(agents[0]->pid(), RLIMIT_NOFILE, &few, nullptr), 0);
  std::vector<net::Descriptor> callers(few.rlim_cur);
  for (net::Descriptor& caller : callers) caller = connect_to(socket(0));
  EXPECT_TRUE(agents[0]->prints("Too many open files"));
  callers.clear();
  EXPECT_EQ(run(lock(0, {"x", "true"})), 0);
}

TEST_F(Service, TheServiceManagerIsToldOnceTheSocketListens) {
  const net::Descriptor manager = bound(SOCK_DGRAM, "notify");
  plan(3);  // It must not wait for the others, or a host could not boot alone.
  const Process agent(after("NOTIFY_SOCKET=notify exec", agent_words(0)));
  std::array<char, 64> message{};
  ASSERT_TRUE(eventually([&] { return ::recv(manager.get(), message.data(), message.size() - 1, 0) > 0; }));
  EXPECT_STREQ(message.data(), "READY=1");
  EXPECT_TRUE(try_to_connect(socket(0)));
}

// systemd-tmpfiles removes an old socket unless it finds it there.
TEST_F(Service, TheSocketIsListedUnderItsOwnFullName) {
  form(1);
  stop(0);
  start(0);
  await_ready(0);
  EXPECT_THAT(read_file("/proc/net/unix"), HasSubstr(std::filesystem::canonical(socket(0)).string() + "\n"));
  EXPECT_FALSE(exists(starting_marker(socket(0))));
}

TEST_F(Service, AClientWaitsWhileTheSocketIsBeingReplaced) {
  write_file(starting_marker(socket(0)), "");
  Process waiter(lock(0, {"--verbose", "x", "true"}));
  ASSERT_TRUE(waiter.prints("waiting for 'x'"));
  form(1);
  EXPECT_EQ(waiter.wait(), 0);
}

TEST_F(Service, TheGroupCanReachTheSocketWhateverTheUmask) {
  Process agent(after("umask 077; exec",
                      {TACET_COMMAND, "agent", "--standalone", "--state-dir", "new/state", "--socket",
                       "new/run/socket", "--socket-group", ::getgrgid(::getegid())->gr_name}));
  ASSERT_TRUE(agent.prints("serving"));
  const auto mode = [](const char* path) {
    return static_cast<int>(std::filesystem::status(path).permissions());
  };
  EXPECT_EQ(mode("new"), 0711);
  EXPECT_EQ(mode("new/run"), 0711);
  EXPECT_EQ(mode("new/run/socket"), 0660);
  EXPECT_EQ(mode("new/state"), 0700);
}

TEST_F(Service, AFullQueueIsALiveAgent) {
  const net::Descriptor busy = bound(SOCK_STREAM, socket(0));
  ASSERT_EQ(::listen(busy.get(), 0), 0);
  const net::Descriptor queued = connect_to(socket(0));
  EXPECT_THROW(connect_to(socket(0)), AgentAway);
  Process second(agent_words(0));
  EXPECT_EQ(second.wait(), 2);
  EXPECT_THAT(second.output(), HasSubstr("already serving"));
}

TEST_F(Service, AReloadTakesANewKeyButNotABadOne) {
  form(2);
  write_file("key", "nonsense");
  agents[0]->signal(SIGHUP);
  EXPECT_TRUE(agents[0]->prints("keeping the old key"));
  EXPECT_EQ(run(lock(0, {"-w", "30", "x", "true"})), 0);

  ASSERT_EQ(::unlink("key"), 0);
  ASSERT_EQ(run({TACET_COMMAND, "keygen", "key"}), 0);
  agents[0]->signal(SIGHUP);
  EXPECT_TRUE(agents[0]->prints("reload: the keys are"));
  stop(1);
  start(1);  // It knows only the new key.
  EXPECT_EQ(run(lock(1, {"-w", "30", "x", "true"})), 0);
}

TEST_F(Service, AHangUpIsAReload) {
  write_file("conf", "max-lease = 30\n");
  form(1, {"--config", "conf"});
  const Hold hold = LockClient(socket(0)).acquire("x");
  const auto reload_says = [&](const std::string& conf, const std::string& text) {
    write_file("conf", conf);
    agents[0]->signal(SIGHUP);
    return agents[0]->prints(text);
  };
  EXPECT_TRUE(reload_says("max-lease = 30\n", "no option has changed"));
  EXPECT_TRUE(
      reload_says("max-round-trip = 1\n", "a restart is needed for the new --max-lease, --max-round-trip"));
  EXPECT_TRUE(reload_says("max-lease = soon\n", "a restart would fail: --max-lease"));
  EXPECT_TRUE(hold.held());
  stop(0);
}

}  // namespace
}  // namespace tacet::lock::test
