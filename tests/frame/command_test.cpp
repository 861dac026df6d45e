#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <filesystem>

#include "tacet/base/error.hpp"
#include "tacet/cli/command.hpp"
#include "tacet/cli/console.hpp"

namespace tacet::cli {
namespace {

using report::Format;
using report::render;

TEST(Counts, TakeListsAndRanges) {
  Counts counts;
  parse_value("4, 7..9,010", counts);
  EXPECT_EQ(counts.values, (std::vector<std::uint32_t>{4, 7, 8, 9, 10}));
  for (const char* bad : {"", "-1", "4,", "9..7", "1..", "1.5", "1..4000000000", "99999999999"}) {
    EXPECT_THROW(parse_value(bad, counts), UsageError) << bad;
  }
}

TEST(Command, MapsEachOutcomeToItsStatus) {
  Command leaf{.name = "leaf"};
  std::uint32_t mode = 0;
  leaf.option("--mode", "N", mode, "").required = true;
  leaf.run = [&]() -> int {
    if (mode == 2) throw UsageError("bad input");
    if (mode == 3) throw PeerError("a peer died");
    return static_cast<int>(mode);
  };
  const Command program{.name = "tacet", .subcommands = {leaf}};
  const auto status = [&](std::vector<const char*> words) {
    return run(program, static_cast<int>(words.size()), words.data());
  };
  testing::internal::CaptureStderr();
  EXPECT_EQ(status({"tacet", "leaf", "--mode", "0"}), success);
  EXPECT_EQ(status({"tacet", "leaf", "--mode", "1"}), fault_found);
  EXPECT_EQ(status({"tacet", "leaf", "--mode", "2"}), bad_usage);
  EXPECT_EQ(status({"tacet", "leaf", "--mode", "3"}), gave_up);
  EXPECT_EQ(status({"tacet", "leaf", "--mode", "x"}), bad_usage);
  EXPECT_EQ(status({"tacet", "leaf"}), bad_usage);
  EXPECT_EQ(status({"tacet"}), bad_usage);
  EXPECT_EQ(status({"tacet", "lief"}), bad_usage);
  EXPECT_TRUE(testing::internal::GetCapturedStderr().ends_with("unknown command 'lief'; choose from leaf\n"));
}

TEST(Command, NamesTheCauseOfBadArguments) {
  const std::string config = testing::TempDir() + "tacet-" + std::to_string(getpid()) + ".conf";
  write_file(config, "Peer = a\n");
  std::string peers;
  Command command{.name = "agent", .config_option = "--config", .run = [] { return 0; }};
  command.option("--peers", "HOSTS", peers, "").required = true;
  const auto complaint = [&](std::vector<const char*> words) {
    testing::internal::CaptureStderr();
    EXPECT_EQ(run(command, static_cast<int>(words.size()), words.data()), bad_usage);
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(complaint({"agent"}), "tacet: --peers is required; see 'agent --help'\n");
  EXPECT_EQ(complaint({"agent", "--config", config.c_str()}),
            "tacet: " + config + ": unknown option 'peer'; choose from peers\n");
  std::filesystem::remove(config);
}

TEST(Table, RendersInEachFormat) {
  const report::Table table{
      {{"name", "=1+\"x\"\x1b"}, {"mean", -1.234}, {"mean_ci95", 0.5}, {"by", report::Object{{"a", 1}}}},
      {{"name", "caf\xe9"}, {"mean", 2.0}, {"mean_ci95", std::nan("")}}};
  EXPECT_EQ(render(table, Format::table),
            "name     mean         by\n"
            "=1+\"x\"?  -1.23 ± 0.5  a=1\n"
            "caf\xe9     2\n");
  EXPECT_EQ(render(table, Format::csv),
            "name,mean,mean_ci95,by.a\n"
            "\"'=1+\"\"x\"\"\x1b\",-1.234,0.5,1\n"
            "caf\xe9,2,,\n");
  EXPECT_EQ(render({table[1]}, Format::json),
            "[\n  {\"name\":\"caf\xef\xbf\xbd\",\"mean\":2.0,\"mean_ci95\":null}\n]\n");
}

TEST(WriteFile, LeavesTheOldFileWhenThereIsNoRoom) {
  std::string folder = testing::TempDir() + "tacet-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  const std::string path = folder + "/out";
  write_file(path, "old");

  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{100, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_THROW(write_file(path, std::string(1000, 'x')), UsageError);
  setrlimit(RLIMIT_FSIZE, &before);

  EXPECT_THROW(write_file("/dev/full", "x"), UsageError);
  EXPECT_EQ(std::filesystem::file_size(path), 3U);
  EXPECT_EQ(std::filesystem::remove_all(folder), 2U);
}

TEST(ShellQuote, KeepsTextAsText) {
  EXPECT_EQ(shell_quote("ring:5"), "ring:5");
  EXPECT_EQ(shell_quote("it's $(x)"), R"('it'\''s $(x)')");
  EXPECT_EQ(shell_quote(""), "''");
}

}  // namespace
}  // namespace tacet::cli
