// What becomes of a command when tacet's own processes are signalled.

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <sstream>
#include <thread>

#include "lock/harness.hpp"
#include "tacet/lock/local/connection.hpp"

namespace tacet::lock::test {
namespace {

using Pids = std::vector<pid_t>;

std::string about(long pid, const std::string& file) { return "/proc/" + std::to_string(pid) + "/" + file; }

// Parents first.
Pids tree_of(pid_t root) {
  Pids pids{root};
  for (std::size_t next = 0; next < pids.size(); ++next) {
    std::istringstream children(
        read_file(about(pids[next], "task/" + std::to_string(pids[next]) + "/children")));
    for (pid_t child = 0; children >> child;) pids.push_back(child);
  }
  return pids;
}

Pids running(const std::string& program, pid_t root) {
  Pids pids = tree_of(root);
  std::erase_if(pids, [&](pid_t pid) {
    std::error_code gone;
    return !std::filesystem::equivalent(about(pid, "exe"), program, gone);
  });
  return pids;
}

void send(const Pids& pids, int signal) {
  for (const pid_t pid : pids) ::kill(pid, signal);
}

void freeze(const Pids& pids) {
  send(pids, SIGSTOP);
  ASSERT_TRUE(eventually([&] { return std::ranges::all_of(pids, is_stopped); }));
}

// Neither gets to act on the other's death.
void kill_at_once(const Pids& pids) {
  freeze(pids);
  send({pids.rbegin(), pids.rend()}, SIGKILL);
}

class Supervision : public LockTest {
 protected:
  Supervision() {
    form(1);
    write_file("worker",
               R"(for fd in /proc/$$/fd/*; do fd=${fd##*/}; [ $fd = 255 ] || eval "exec $fd>&-"; done
                            trap '' HUP; echo $$ > $1; )" +
                   until_go);
  }

  static bool is_freed(const std::string& name, std::chrono::nanoseconds within = 30s) {
    return LockClient(socket(0)).try_acquire_for(name, within).has_value();
  }
  static bool dies(long pid) {
    return eventually([&] { return !is_alive(pid); });
  }

  // The supervisor has looked at its descendants since this was called.
  static void await_look(pid_t supervisor) {
    const auto sleeps = [&] {
      const std::string status = read_file(about(supervisor, "status"));
      return std::stol(status.substr(status.find("voluntary_ctxt_switches:") + 24));
    };
    std::this_thread::sleep_for(2 * std::chrono::nanoseconds(longest_sleep));
    const long before = sleeps();
    ASSERT_TRUE(eventually([&] { return sleeps() >= before + 3; }));
  }

  // Starts a process that the frozen supervisors never see, and returns it.
  static long escape(const Pids& supervisors) {
    freeze(supervisors);
    write_file("escape", "");
    return await_number("unseen");
  }
  static inline const std::string escaper =
      "echo $$ > ready; until [ -e escape ]; do sleep 0.02; done; (setsid env -i bash worker unseen &); " +
      until_go;
};

TEST_F(Supervision, TheCommandsGroupDiesWithBothSupervisorsAndTheAgent) {
  Process holder(lock(
      0, {"-o", "x", "-c", "echo $$ > ready; until [ -e fork ]; do sleep 0.02; done; bash worker a; :"}));
  await_number("ready");
  const Pids ours = running(TACET_COMMAND, holder.pid());
  ASSERT_EQ(ours.size(), 2);
  freeze(ours);
  write_file("fork", "");
  const long worker = await_number("a");
  stop(0, SIGKILL);
  kill_at_once(ours);
  EXPECT_TRUE(dies(worker));
}

TEST_F(Supervision, WhatLeftTheGroupDiesToo) {
  Process holder(lock(0, {"x", "-c", "(setsid bash worker a &); timeout 100 bash worker b; :"}));
  const std::vector workers{await_number("a"), await_number("b")};
  const Pids ours = running(TACET_COMMAND, holder.pid());
  await_look(ours.at(1));
  stop(0, SIGKILL);
  kill_at_once(ours);
  for (const long worker : workers) EXPECT_TRUE(dies(worker));
}

TEST_F(Supervision, AtATerminalTheCommandDiesAndTheScriptThatCalledItGoesOn) {
  Process script({"bash", "-c",
                  TACET_COMMAND " lock --socket socket0 x -c 'bash worker a; :'; echo went on; " + until_go},
                 Process::terminal);
  const long worker = await_number("a");
  const Pids ours = running(TACET_COMMAND, script.pid());
  await_look(ours.at(1));
  kill_at_once(ours);
  EXPECT_TRUE(dies(worker));
  EXPECT_TRUE(script.prints("went on"));
  EXPECT_TRUE(is_freed("x"));
  EXPECT_TRUE(script.running());
}

TEST_F(Supervision, AtATerminalAJobOfItsOwnDiesWhole) {
  Process holder(
      lock(0, {"x", "-c", "echo $$ > ready; until [ -e fork ]; do sleep 0.02; done; bash worker a; :"}),
      Process::terminal);
  await_number("ready");
  const Pids ours = running(TACET_COMMAND, holder.pid());
  freeze(ours);
  write_file("fork", "");
  const long worker = await_number("a");
  kill_at_once(ours);
  EXPECT_TRUE(dies(worker));
}

TEST_F(Supervision, AnOrdinaryEndKillsNothing) {
  Process holder(lock(
      0, {"-o", "x", "-c", "bash worker a & setsid bash worker b & until [ -e end ]; do sleep 0.02; done"}));
  const std::vector workers{await_number("a"), await_number("b")};
  await_look(running(TACET_COMMAND, holder.pid()).at(1));
  write_file("end", "");
  EXPECT_EQ(holder.wait(), 0);
  EXPECT_TRUE(is_freed("x"));
  std::this_thread::sleep_for(100ms);
  for (const long worker : workers) EXPECT_TRUE(is_alive(worker));
}

TEST_F(Supervision, WhatWasNeverSeenKeepsTheLockPastItsLeaseEvenAfterTheAgentRestarted) {
  Process holder(lock(0, {"--lease", "4", "x", "-c", escaper}));
  await_number("ready");
  stop(0);
  start(0);
  ASSERT_TRUE(agents[0]->prints("took over"));
  const Pids ours = running(TACET_COMMAND, holder.pid());
  const long unseen = escape(ours);
  kill_at_once(ours);
  EXPECT_TRUE(agents[0]->prints("its lock is kept"));
  EXPECT_FALSE(is_freed("x", 5s));
  EXPECT_TRUE(is_alive(unseen));
  write_file("go", "");
  EXPECT_TRUE(is_freed("x"));
  EXPECT_FALSE(is_alive(unseen));
}

TEST_F(Supervision, ItKeepsBothOfTwoNestedLocks) {
  Process holder(lock(0, {"outer", TACET_COMMAND, "lock", "--socket", socket(0), "inner", "-c", escaper}));
  await_number("ready");
  const Pids ours = running(TACET_COMMAND, holder.pid());
  ASSERT_EQ(ours.size(), 4);
  escape(ours);
  kill_at_once(ours);
  EXPECT_FALSE(is_freed("outer", 500ms));
  EXPECT_FALSE(is_freed("inner", 500ms));
  write_file("go", "");
  EXPECT_TRUE(is_freed("outer") && is_freed("inner"));
}

TEST_F(Supervision, WhatHasLostItsMarkKeepsTheLockByItsDescriptors) {
  write_file("worker", "ulimit -x 100; echo $$ > $1; " + until_go);
  Process holder(lock(0, {"x", "-c", escaper}));
  await_number("ready");
  const Pids ours = running(TACET_COMMAND, holder.pid());
  escape(ours);
  kill_at_once(ours);
  EXPECT_FALSE(is_freed("x", 500ms));
  write_file("go", "");
  EXPECT_TRUE(is_freed("x"));
}

TEST_F(Supervision, StatusNamesAProcessThatIsAlive) {
  const auto is_shown = [](long pid) {
    return eventually([&] {
      return std::ranges::any_of(inspect(socket(0)).listing.claims, [&](const ClaimStatus& claim) {
        return claim.who.find(" pid " + std::to_string(pid) + " ") != std::string::npos;
      });
    });
  };
  ASSERT_EQ(::mkfifo("fifo", S_IRWXU), 0);
  const net::Descriptor fifo(::open("fifo", O_RDWR | O_CLOEXEC));  // The daemons read until this closes.
  EXPECT_EQ(run(lock(0, {"left", "-c", "cat fifo & echo $! > first; cat fifo & echo $! > second"})), 0);
  const auto [first, second] = std::pair(await_number("first"), await_number("second"));
  EXPECT_TRUE(is_shown(std::min(first, second)));
  ::kill(std::min(first, second), SIGKILL);
  EXPECT_TRUE(is_shown(std::max(first, second)));

  write_file("worker", "echo $$ > $1; exec cat fifo");
  Process holder(lock(0, {"killed", "-c", escaper}));
  await_number("ready");
  const Pids ours = running(TACET_COMMAND, holder.pid());
  const long unseen = escape(ours);
  kill_at_once(ours);
  holder.wait();
  EXPECT_TRUE(is_shown(unseen));
}

// The smallest case that docs/lock.md admits to.
TEST_F(Supervision, WhatWasNeverSeenEscapesIfTheAgentStopsToo) {
  Process holder(lock(0, {"--lease", "2", "x", "-c", escaper}));
  await_number("ready");
  const Pids ours = running(TACET_COMMAND, holder.pid());
  const long unseen = escape(ours);
  kill_at_once(ours);
  stop(0);
  start(0);
  await_ready(0);
  EXPECT_TRUE(is_freed("x"));
  EXPECT_TRUE(is_alive(unseen));
}

// The kernel counts them against the user's limit on open files, in all of that user's programs.
TEST_F(Supervision, AHolderKeepsNoDescriptorInFlight) {
  Process holder(lock(0, {"x", "-c", "echo $$ > ready; " + until_go}));
  await_number("ready");
  int sockets = 0;
  for (const pid_t pid : tree_of(holder.pid())) {
    std::error_code gone;
    for (const auto& entry : std::filesystem::directory_iterator(about(pid, "fdinfo"), gone)) {
      const std::string facts = read_file(entry.path());
      if (facts.find("scm_fds:") == std::string::npos) continue;
      ++sockets;
      EXPECT_THAT(facts, HasSubstr("scm_fds: 0"));
    }
  }
  EXPECT_GT(sockets, 0);
}

class RequestToEnd : public Supervision, public testing::WithParamInterface<int> {
 protected:
  // How many times the command gets the signal, if that is sent to `chosen`, slowly enough for none to merge.
  static long received(const std::function<Pids(pid_t wrapper)>& chosen, Process::Terminal terminal,
                       const char* launcher = "env") {
    for (const char* const file : {"ready", "got", "go"}) ::unlink(file);
    Process holder(lock(0, {"x", launcher, "bash", "-c",
                            "trap 'echo >> got' TERM INT HUP; echo $$ > ready; " + until_go}),
                   terminal);
    await_number("ready");
    EXPECT_TRUE(eventually([&] { return !running("/bin/cat", holder.pid()).empty(); }));
    for (const pid_t pid : chosen(holder.pid())) {
      ::kill(pid, GetParam());
      std::this_thread::sleep_for(3ms);
    }
    EXPECT_TRUE(eventually([] { return exists("got"); }));
    std::this_thread::sleep_for(400ms);
    write_file("go", "");
    EXPECT_EQ(holder.wait(), 0);
    return std::ssize(read_file("got"));
  }
};

TEST_P(RequestToEnd, ReachesTheCommandOnce) {
  const auto all = [](pid_t wrapper) {
    Pids pids = tree_of(wrapper);
    std::erase_if(pids, [&](pid_t pid) { return read_file(about(pid, "comm")) == "sleep\n"; });
    return pids;
  };
  const auto by_name = [](pid_t wrapper) { return running(TACET_COMMAND, wrapper); };
  const auto alone = [](pid_t wrapper) { return Pids{wrapper}; };
  const auto group = [](pid_t wrapper) { return Pids{-wrapper}; };
  EXPECT_EQ(received(all, Process::no_terminal), 1);
  EXPECT_EQ(received(by_name, Process::no_terminal), 1);
  EXPECT_EQ(received(alone, Process::no_terminal), 1);
  EXPECT_EQ(received(group, Process::no_terminal), 1);
  EXPECT_EQ(received(group, Process::terminal), 1);
  EXPECT_EQ(received(group, Process::terminal, "setsid"), 1);
  EXPECT_EQ(received(all, Process::terminal, "setsid"), 1);
}

INSTANTIATE_TEST_SUITE_P(Signals, RequestToEnd, testing::Values(SIGTERM, SIGINT, SIGHUP));

}  // namespace
}  // namespace tacet::lock::test
