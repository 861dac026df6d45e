#include "lock/harness.hpp"
#include "tacet/lock/local/clock.hpp"

namespace tacet::lock::test {
namespace {

class Command : public LockTest {
 protected:
  Command() { form(1); }

  static bool is_free(const std::string& name) { return LockClient(socket(0)).try_acquire(name).has_value(); }
  static std::string shell_words() { return TACET_COMMAND " lock --socket " + socket(0); }
};

TEST_F(Command, HasFlocksStatuses) {
  const Hold exclusive = LockClient(socket(0)).acquire("taken");
  const Hold shared = LockClient(socket(0)).acquire("read", {.shared = true});
  const std::vector<std::pair<int, Words>> cases{
      {0, {"/var/lock/x.lock", "true"}},
      {0, {"-xe", "--", "-x", "--", "true"}},
      {3, {"x", "sh", "-c", "exit 3"}},
      {3, {"x", "--command", "exit 3"}},
      {3, {"-c", "exit 3", "x"}},
      {128 + SIGUSR1, {"x", "-c", "kill -USR1 $$"}},
      {3,
       {"x", "setsid", "sh", "-c", "exit 3"}},  // A group's leader would have to fork, and lose the status.
      {69, {"x", "./missing"}},
      {1, {"-n", "taken", "true"}},
      {1, {"--nonblock", "-w", "100", "taken", "true"}},
      {1, {"--timeout=0", "taken", "true"}},
      {42, {"-w.05", "-E42", "taken", "true"}},
      {0, {"--nb", "--conflict-exit-code", "0", "taken", "false"}},
      {1, {"-sn", "taken", "true"}},
      {0, {"--shared", "-n", "read", "true"}},
      {1, {"-s", "--exclusive", "-n", "read", "true"}},
      {66, {"--socket", "nowhere", "x", "true"}},
  };
  for (const auto& [status, arguments] : cases) {
    EXPECT_EQ(run(lock(0, arguments)), status) << testing::PrintToString(arguments);
  }
}

TEST_F(Command, RefusesWithTheReason) {
  const std::vector<std::pair<std::string, Words>> cases{
      {"name and a command", {}},
      {"needs a command", {"x"}},
      {"descriptor", {"-n", "9"}},
      {"-u means nothing", {"-u", "x", "true"}},
      {"stay behind", {"--no-fork", "x", "true"}},
      {"unknown option -z", {"-nz", "x", "true"}},
      {"-w needs a value", {"-w"}},
      {"not a number", {"-w", "1,5", "x", "true"}},
      {"zero or more", {"-w", "-1", "x", "true"}},
      {"0 to 255", {"-E", "256", "x", "true"}},
      {"at least", {"--lease", "0", "x", "true"}},
      {"--max-lease of 60 s", {"--lease", "61", "x", "true"}},
      {"before the lock's name", {"x", "-n", "true"}},
      {"exactly one", {"x", "-c", "echo", "more"}},
      {"1 to 1024", {std::string(1025, 'n'), "true"}},
  };
  for (const auto& [reason, arguments] : cases) {
    Process refused(lock(0, arguments));
    EXPECT_EQ(refused.wait(), 64) << reason;
    EXPECT_THAT(refused.output(), HasSubstr(reason));
  }
}

TEST_F(Command, TheChildInheritsWhatItWouldIfRunDirectly) {
  // Signals 32 and 33 are left out: the C library keeps them for itself, and a sanitizer's thread changes
  // them.
  write_file("probe", R"(
    for set in Ign Blk; do echo $((0x$(sed -n "s/^Sig$set:.//p" /proc/self/status) & ~0x180000000)); done
    umask; pwd; cat <&7; [ -e /proc/$$/fd/0 ] || echo closed)");
  const auto probe = [](const std::string& prefix) {
    Process shell({"sh", "-c", "trap '' HUP; umask 027; " + prefix + " sh probe 7< key <&-"});
    EXPECT_EQ(shell.wait(), 0);
    return shell.output();
  };
  EXPECT_EQ(probe(shell_words() + " x"), probe(""));
  EXPECT_EQ(run({"env", "--ignore-signal=CHLD", TACET_COMMAND, "lock", "--socket", socket(0), "x", "false"}),
            1);
}

TEST_F(Command, KillingTheWrapperKillsEverythingBeforeTheNextEnters) {
  write_file("worker", "echo $$ > $1; " + until_go);
  Process holder(lock(0, {"--lease", "60", "x", "-c", "(setsid sh worker a &); sh worker b; true"}));
  const std::vector pids{await_number("a"), await_number("b")};
  holder.signal(SIGKILL);
  EXPECT_TRUE(LockClient(socket(0)).try_acquire_for("x", 30s));  // Well within the lease.
  for (const long pid : pids) EXPECT_FALSE(is_alive(pid));
}

TEST_F(Command, KillingTheSupervisorKillsEverythingToo) {
  write_file("worker", "echo $$ > worker.pid; " + until_go);
  Process holder(lock(0, {"x", "-c", "echo $PPID > supervisor; sh worker; true"}));
  const long worker = await_number("worker.pid");
  ::kill(await_number("supervisor"), SIGKILL);
  const Hold next = LockClient(socket(0)).acquire("x");
  EXPECT_FALSE(is_alive(worker));
  EXPECT_EQ(holder.wait(), 128 + SIGKILL);
}

TEST_F(Command, OneThatStartsWhileItsAgentRestartsWaitsForIt) {
  stop(0);
  Process waiter(lock(0, {"--verbose", "x", "touch", "ran"}));
  LockClient client(socket(0));
  ASSERT_TRUE(waiter.prints("waiting for 'x'"));
  start(0);
  EXPECT_EQ(waiter.wait(), 0);
  EXPECT_TRUE(exists("ran"));
  EXPECT_TRUE(client.try_acquire_for("x", 30s));
}

TEST_F(Command, ALimitedWaitIsAlsoForAnAgentThatHasNoSocketYet) {
  stop(0);
  ASSERT_EQ(::unlink(socket(0).c_str()), 0);
  Process waiter(lock(0, {"-w", "30", "x", "true"}));
  EXPECT_EQ(run(lock(0, {"x", "true"})), 66);
  EXPECT_EQ(run(lock(0, {"-n", "x", "true"})), 66);
  EXPECT_EQ(run(lock(0, {"-w", "0.3", "x", "true"})), 66);
  start(0);
  EXPECT_EQ(waiter.wait(), 0);
}

TEST_F(Command, BackgroundWorkKeepsTheLockUnlessToldToClose) {
  const std::string script = "(" + until_go + ") > /dev/null 2>&1 &";
  // The pipe must reach its end, though the supervisor stays.
  EXPECT_EQ(run({"sh", "-c", shell_words() + " kept -c '" + script + "' 2>&1 | cat"}), 0);
  EXPECT_EQ(run(lock(0, {"-o", "closed", "-c", script})), 0);
  EXPECT_FALSE(is_free("kept"));
  EXPECT_TRUE(is_free("closed"));
  write_file("go", "");
  EXPECT_TRUE(LockClient(socket(0)).try_acquire_for("kept", 30s));
}

TEST_F(Command, HoldAtLeastOutlivesTheWrapperAndTheAgent) {
  const Time began = now();
  EXPECT_EQ(run(lock(0, {"--hold-at-least", "0.5", "short", "true"})), 0);
  EXPECT_EQ(run(lock(0, {"--hold-at-least", "600", "--lease", "2", "long", "true"})), 0);
  EXPECT_TRUE(LockClient(socket(0)).try_acquire_for("short", 30s));
  EXPECT_GE(now() - began, 500 * millisecond);
  stop(0);
  start(0);
  await_ready(0);
  EXPECT_EQ(run(lock(0, {"--hold-at-least", "600", "long", "touch", "twice"})), 1);
  EXPECT_FALSE(exists("twice"));
}

TEST_F(Command, HoldAtLeastIsGivenBackOnlyIfNothingRan) {
  EXPECT_EQ(run(lock(0, {"--hold-at-least", "82800", "x", "./typo"})), 69);
  EXPECT_TRUE(LockClient(socket(0)).try_acquire_for("x", 30s));
  EXPECT_EQ(run(lock(0, {"--hold-at-least", "82800", "z", "-c", "exit 69"})), 69);
  EXPECT_FALSE(is_free("z"));
}

TEST_F(Command, HoldAtLeastIsGivenBackIfNoSupervisorCanStart) {
  if (UNDER_UBSAN) GTEST_SKIP() << "UBSan needs descriptors of its own";
  EXPECT_EQ(run({"sh", "-c", "ulimit -n 6; exec " + shell_words() + " --hold-at-least 82800 y true"}), 69);
  EXPECT_TRUE(LockClient(socket(0)).try_acquire_for("y", 30s));
}

TEST_F(Command, ACommandThatEndsWhileTheAgentIsAwayIsReleasedOnItsReturn) {
  Process holder(lock(0, {"--lease", "60", "x", "-c", "echo ready; " + until_go}));
  ASSERT_TRUE(holder.prints("ready"));
  stop(0);
  write_file("go", "");
  EXPECT_EQ(holder.wait(), 0);
  start(0);
  await_ready(0);
  EXPECT_TRUE(LockClient(socket(0)).try_acquire_for("x", 30s));
}

TEST_F(Command, WorksAsAJobOfAnInteractiveShell) {
  write_file("job", "echo $$ > pid; read -r word; echo \"got $word\"; read -r word");
  Process shell({"env", "PS1=<$?>", "HISTFILE=", "bash", "--norc", "--noediting", "-i"}, Process::terminal);
  shell.type(shell_words() + " x sh job | cat\n");
  const long child = await_number("pid");
  shell.type("\x1a");  // Ctrl-Z
  ASSERT_TRUE(shell.prints("Stopped"));
  EXPECT_TRUE(eventually([&] { return is_stopped(child); }));
  EXPECT_FALSE(is_free("x"));
  shell.type("fg\n");
  ASSERT_TRUE(eventually([&] { return !is_stopped(child); }));
  shell.type("hello\n");
  ASSERT_TRUE(shell.prints("got hello"));
  shell.type("\x03");  // Ctrl-C
  EXPECT_TRUE(shell.prints("<130>"));
  EXPECT_TRUE(is_free("x"));
}

TEST_F(Command, ASuspendedWaiterKeepsNobodyOut) {
  Hold hold = LockClient(socket(0)).acquire("x");
  Process shell({"env", "HISTFILE=", "bash", "--norc", "--noediting", "-i"}, Process::terminal);
  shell.type(shell_words() + " x touch ran\n");
  await_claims(0, 2);
  shell.type("\x1a");  // Ctrl-Z
  ASSERT_TRUE(shell.prints("Stopped"));
  hold.release();
  EXPECT_TRUE(LockClient(socket(0)).try_acquire_for("x", 30s));
  shell.type("fg\n");
  EXPECT_TRUE(eventually([] { return exists("ran"); }));
}

TEST_F(Command, CtrlCStopsTheScriptThatCalledIt) {
  Process script({"bash", "-c", shell_words() + " x -c 'echo ready; exec sleep 60'; echo went on"},
                 Process::terminal);
  ASSERT_TRUE(script.prints("ready"));
  script.type("\x03");
  EXPECT_EQ(script.wait(), -SIGINT);
  EXPECT_THAT(script.output(), Not(HasSubstr("went on")));
}

TEST_F(Command, CtrlCReachesACommandThatHasLeftTheForegroundGroup) {
  Process holder(lock(0, {"x", "setsid", "sh", "-c", "echo ready; exec sleep 60"}), Process::terminal);
  ASSERT_TRUE(holder.prints("ready"));
  holder.type("\x03");
  EXPECT_EQ(holder.wait(), -SIGINT);
}

TEST_F(Command, ALongWaitNamesTheHolderAtATerminalOnly) {
  Hold hold = LockClient(socket(0)).acquire("x");
  Process quiet(lock(0, {"x", "true"}));
  Process watched(lock(0, {"x", "true"}), Process::terminal);
  EXPECT_TRUE(watched.prints("pid " + std::to_string(::getpid())));
  hold.release();
  EXPECT_EQ(quiet.wait(), 0);
  EXPECT_EQ(quiet.output(), "");
}

}  // namespace
}  // namespace tacet::lock::test
