#include <sys/socket.h>
#include <sys/stat.h>

#include "lock/harness.hpp"
#include "tacet/lock/agent/state_file.hpp"
#include "tacet/lock/local/connection.hpp"
#include "tacet/lock/local/socket_path.hpp"

namespace tacet::lock::test {
namespace {

class Agent : public LockTest {
 protected:
  static void expect_refusal(Words words, const std::string& reason) {
    Process refused(std::move(words));
    EXPECT_EQ(refused.wait(), 2) << reason;
    EXPECT_THAT(refused.output(), HasSubstr(reason));
  }
};

TEST_F(Agent, RefusesAConfigurationThatIsMissingOrUnsafe) {
  write_file("open.key", read_file("key"));
  ::chmod("open.key", 0644);
  const std::string one = "127.0.0.1:1";
  const std::vector<std::pair<std::string, Words>> cases{
      {"no cluster is configured", {}},
      {"no cluster is configured", {"--listen", one}},
      {"goes with none", {"--standalone", "--peers", one}},
      {"key file is required", {"--listen", "0.0.0.0:1", "--peers", one}},
      {"twice", {"--listen", one, "--peers", one + "," + one}},
      {"which of --peers", {"--listen", "127.0.0.1:2", "--peers", one}},
      {"the most is 9",
       {"--peers", "[::1]:1,[::1]:2,[::1]:3,[::1]:4,[::1]:5,[::1]:6,[::1]:7,[::1]:8,[::1]:9," + one}},
      {"open to every user", {"--peers", one, "--key-file", "open.key"}},
      {"no group", {"--standalone", "--socket-group", "no-such-group"}},
  };
  for (auto [reason, words] : cases) {
    words.insert(words.begin(), {TACET_COMMAND, "agent", "--socket", "s", "--state-dir", "d"});
    expect_refusal(words, reason);
  }
  expect_refusal({TACET_COMMAND, "keygen", "key"}, "already exists");
}

TEST_F(Agent, TakesAConfigFileAndTheEnvironment) {
  plan(3);
  write_file("agent.conf", "\xEF\xBB\xBF# One that only asks\r\n\r\npeers = " + addresses[2] + ", " +
                               addresses[0] + "," + addresses[1] + "\r\nKey_File = key\r\n");
  Process asker({"env", "TACET_SOCKET=" + socket(3), TACET_COMMAND, "agent", "--config", "agent.conf"});
  for (int member = 0; member < 3; ++member) start(member);
  ASSERT_TRUE(asker.prints("ready"));

  const Hold hold = LockClient(socket(1)).acquire("x");
  EXPECT_EQ(run(lock(3, {"-n", "x", "true"})), 1);
  EXPECT_EQ(run(lock(3, {"y", "true"})), 0);
  EXPECT_THAT(status(3, "csv"), HasSubstr("x,exclusive"));  // Though it was taken through another agent.
}

TEST_F(Agent, KeepsItsSocketAndStateToItself) {
  form(1);
  struct stat file{};
  ASSERT_EQ(::stat(socket(0).c_str(), &file), 0);
  EXPECT_EQ(file.st_mode & ACCESSPERMS, 0600U);
  expect_refusal({TACET_COMMAND, "agent", "--standalone", "--socket", "other", "--state-dir", "dir0"},
                 "another agent");
  expect_refusal({TACET_COMMAND, "agent", "--standalone", "--socket", socket(0), "--state-dir", "d"},
                 "already serving");
  EXPECT_EQ(run(lock(0, {"x", "true"})), 0);
}

TEST_F(Agent, RefusesAStateThatIsDamagedOrAnothers) {
  form(3);
  stop(0);
  const std::string intact = read_file(state(0));
  write_file(state(0), read_file(state(1)));
  expect_refusal(agent_words(0), "belongs to the member " + addresses[1]);
  write_file(state(0), "");
  expect_refusal(agent_words(0), "damaged");
  write_file(state(0), intact.substr(0, intact.size() - 1));
  expect_refusal(agent_words(0), "damaged");
}

TEST(StateFile, NoticesEveryFlippedBitAndAnotherVersion) {
  const StateFile state{.self = "a:1", .stored = {{.identity = 5, .joined = true, .ceiling = 99}}};
  net::Buffer bytes = encode_state(state);
  EXPECT_EQ(decode_state(bytes).stored.voter.ceiling, 99U);
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    net::Buffer damaged = bytes;
    damaged[bit / 8] ^= std::byte{1} << (bit % 8);
    EXPECT_THROW(decode_state(damaged), UsageError);
  }
  bytes.resize(std::string_view("tacet-state").size());
  bytes.push_back(std::byte{3});
  append_checksum(bytes);
  EXPECT_THAT([&] { decode_state(bytes); }, testing::ThrowsMessage<UsageError>(HasSubstr("version 3")));
}

TEST_F(Agent, MembersWithOtherTermsDoNotTalk) {
  plan(2);
  start(0);
  start(1, {"--max-lease", "30"});
  for (const auto& agent : agents)
    EXPECT_TRUE(agent->prints("max-lease 30 s") && agent->prints("max-lease 60 s"));
  EXPECT_FALSE(inspect(socket(0)).can_grant);
}

TEST_F(Agent, ARollingRestartKillsNoChild) {
  form(3);
  Process holder(lock(0, {"--lease", "6", "x", "-c", "echo ready; " + until_go}));
  ASSERT_TRUE(holder.prints("ready"));
  const Time first_lease_end = now() + (6 * second);
  Process waiter(lock(1, {"x", "test", "-e", "go"}));
  await_claims(1, 2);
  for (int turn = 0; turn < 6 || now() < first_lease_end; ++turn) {
    stop(turn % 3, turn < 3 ? SIGTERM : SIGKILL);
    start(turn % 3);
    await_ready(turn % 3);
  }
  write_file("go", "");
  EXPECT_EQ(holder.wait(), 0);
  EXPECT_EQ(waiter.wait(), 0);
}

TEST_F(Agent, TokensRiseThroughAWipedMinorityAndAWipedCluster) {
  const Words brief{"--max-lease", "1"};
  form(3, brief);
  stop(2);
  const std::uint64_t first = next_token(0);  // Only 0 and 1 know of it.
  stop(1, SIGKILL);
  ::unlink(state(1).c_str());
  start(1, brief);
  start(2, brief);
  await_ready(1);
  const std::uint64_t ceiling = inspect(socket(0)).token_ceiling;
  stop(0, SIGKILL);
  EXPECT_GT(next_token(2), first);

  stop(1);
  stop(2);
  for (int member = 0; member < 3; ++member) ::unlink(state(member).c_str());
  for (int member = 0; member < 3; ++member) start(member, {"--token-floor", std::to_string(4 * ceiling)});
  await_ready(0);
  EXPECT_GT(next_token(0), 4 * ceiling);
}

TEST_F(Agent, AClientThatSendsGarbageHarmsNoOther) {
  form(1);
  const net::Descriptor stray = connect_to(socket(0));
  const std::string garbage = "GET / HTTP/1.1\r\n\r\n";
  ASSERT_GT(::send(stray.get(), garbage.data(), garbage.size(), 0), 0);
  EXPECT_TRUE(agents[0]->prints("ignoring the client"));
  EXPECT_EQ(run(lock(0, {"x", "true"})), 0);
}

TEST_F(Agent, RefusesMoreRenewalsThanItsLimitUntilSomeEnd) {
  plan(3);
  start(0);  // Alone, it grants nothing, so every request stays open.
  ASSERT_TRUE(agents[0]->prints("serving"));
  Connection client({.socket = connect_to(socket(0))});
  const auto ask = [&](ClaimId id) {
    client.queue(Acquire{.id = id, .name = "x", .lease = shortest_lease, .wait = never});
  };
  constexpr ClaimId allowed = 1000;
  for (ClaimId id = 1; id <= allowed + 1; ++id) ask(id);
  client.queue(Release{.id = 1});
  ask(allowed + 2);
  ask(allowed + 3);

  std::vector<ClaimId> refused;
  const auto take = [&](FromAgent& message) {
    if (const auto* const ended = std::get_if<Ended>(&message)) {
      EXPECT_THAT(ended->reason, HasSubstr("60000 renewals a second"));
      refused.push_back(ended->id);
    }
  };
  for (const Time deadline = now() + (60 * second);
       refused.size() < 2 && now() < deadline && client.receive(take);) {
    client.flush();
    std::array watched{client.interest()};
    if (refused.size() < 2) await(watched, deadline);
  }
  EXPECT_EQ(refused, (std::vector<ClaimId>{allowed + 1, allowed + 3}));
}

TEST_F(Agent, StatusShowsMembersHoldersAndWaitersInEachFormat) {
  form(3);
  stop(2);
  const std::string name = "a\"b\\c\n\x1b";
  const Hold hold = LockClient(socket(1)).acquire(name);
  Process waiter(lock(0, {"-s", name, "true"}));
  await_claims(0, 2);
  ASSERT_TRUE(eventually([&] {
    return status(0, "prometheus").find("member_reachable{member=\"" + addresses[2] + "\"} 0") !=
           std::string::npos;
  }));

  const std::string json = status(0, "json");
  EXPECT_THAT(json, testing::ContainsRegex(R"("holder".*"token": ?)" + std::to_string(hold.token())));
  EXPECT_THAT(json, testing::ContainsRegex(R"("waiter".*"shared".*pid )" + std::to_string(waiter.pid())));
  EXPECT_THAT(json, testing::ContainsRegex(R"("round_trip_ms": ?[0-9])"));
  EXPECT_THAT(status(0, "table"), Not(HasSubstr("\x1b")));
  EXPECT_THAT(status(0, "prometheus"), HasSubstr(R"(tacet_lock_waiters{name="a\"b\\c\\x0a\\x1b"} 1)"));
  EXPECT_EQ(run({TACET_COMMAND, "status", "--socket", socket(2)}), 3);
}

}  // namespace
}  // namespace tacet::lock::test
