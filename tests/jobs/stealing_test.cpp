#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "tacet/base/error.hpp"
#include "tacet/job/uts.hpp"
#include "tacet/job/walk.hpp"
#include "tacet/job/work_pool.hpp"
#include "tacet/transport/threads.hpp"

namespace tacet::job {
namespace {

template <class Run>
auto on_ranks(Rank ranks, Run run) {
  std::invoke_result_t<Run, Transport&> first;
  run_threads(ranks, [&](Transport& transport) {
    auto result = run(transport);
    if (transport.rank() == 0) first = std::move(result);
  });
  return first;
}

// Work that can end only once every rank has had some of it.
TEST(WorkPool, ReachesEveryRank) {
  constexpr Rank ranks = 11;
  struct Fed {};
  run_threads(ranks, [&](Transport& transport) {
    Mailbox<Hungry, std::vector<int>, Fed> mail(transport);
    WorkPool<int, decltype(mail)> pool(mail);
    Rank fed = 0;
    int announced = 0;
    mail.on([&](Fed /*news*/) { ++fed; });
    if (mail.rank() == 0) pool.push(0);
    mail.wait([&] {
      if (pool.empty()) return pool.balance();
      if (announced++ == 0) mail.broadcast(Fed{});
      pool.pop();
      if (fed < ranks && pool.empty()) {
        pool.push(0);
        pool.push(0);
      }
      return pool.balance();
    });
    EXPECT_EQ(fed, ranks);
  });
}

std::uint64_t size_below(const UtsTree& tree, const UtsNode& node) {
  std::uint64_t size = 1;
  for (std::uint32_t i = tree.children_of(node); i > 0; --i) size += size_below(tree, node.child(i - 1));
  return size;
}

TEST(Uts, AgreesWithPlainRecursionWithEveryDetector) {
  UtsTree bushy = find_uts_tree("T1");
  bushy.depth = 6;
  UtsTree deep = find_uts_tree("T3");
  deep.fertility = 0.12;
  for (const UtsTree& tree : {bushy, deep}) {
    const std::uint64_t expected = size_below(tree, tree.root());
    ASSERT_GT(expected, 10'000U);
    for (const std::string& detector : detector_names()) {
      EXPECT_EQ(on_ranks(5, [&](Transport& transport) { return uts(transport, tree, {detector}); }).nodes,
                expected)
          << detector;
    }
  }
}

class Walk : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(top.data()), nullptr); }
  void TearDown() override {
    EXPECT_EQ(std::system(("chmod -R u+rwx '" + top + "' && rm -rf '" + top + "'").c_str()), 0);
  }

  void make_directory(const std::string& name) const { ASSERT_EQ(mkdir((top + name).c_str(), 0755), 0); }

  static void make_file(int directory, const std::string& name, off_t size) {
    const int file = openat(directory, name.c_str(), O_CREAT | O_WRONLY, 0644);
    ASSERT_EQ(ftruncate(file, size), 0);
    close(file);
  }

  static WalkResult walked(const std::string& path, Rank ranks = 3, const JobOptions& options = {}) {
    return on_ranks(ranks, [&](Transport& transport) { return walk(transport, path, options); });
  }

  std::string top = ::testing::TempDir() + "tacet-walk-XXXXXX";
};

TEST_F(Walk, CountsALopsidedTreeWithEveryDetector) {
  make_directory("/wide");
  for (int i = 0; i < 1000; ++i) make_file(AT_FDCWD, top + "/wide/" + std::to_string(i), i);
  for (int i = 0; i < 300; ++i) make_directory("/" + std::to_string(i));
  for (const std::string& detector : detector_names()) {
    const WalkResult result = walked(top, 4, {detector});
    EXPECT_EQ(result.files, 1000U) << detector;
    EXPECT_EQ(result.directories, 302U) << detector;
    EXPECT_EQ(result.bytes, 999U * 1000 / 2) << detector;
  }
}

TEST_F(Walk, CountsLinksAndOddNamesButFollowsOnlyTheTop) {
  make_directory("/d");
  make_file(AT_FDCWD, top + "/d/\n\xFF", off_t{1} << 33);
  ASSERT_EQ(symlink("..", (top + "/d/up").c_str()), 0);
  ASSERT_EQ(symlink("gone", (top + "/broken").c_str()), 0);
  ASSERT_EQ(mkfifo((top + "/pipe").c_str(), 0644), 0);
  for (const std::string& path : {top, top + "/", top + "/d/up"}) {
    const WalkResult result = walked(path);
    EXPECT_EQ(result.files, 4U);
    EXPECT_EQ(result.directories, 2U);
    EXPECT_EQ(result.bytes, (std::uint64_t{1} << 33) + 2 + 4);
  }
}

TEST_F(Walk, GoesDeeperThanAPathCanBeLong) {
  const std::string name(200, 'd');
  int directory = open(top.c_str(), O_RDONLY);
  for (int depth = 0; depth < 60; ++depth) {
    ASSERT_EQ(mkdirat(directory, name.c_str(), 0755), 0);
    close(std::exchange(directory, openat(directory, name.c_str(), O_RDONLY)));
  }
  make_file(directory, "f", 7);
  close(directory);
  const WalkResult result = walked(top);
  EXPECT_EQ(result.directories, 61U);
  EXPECT_EQ(result.bytes, 7U);
}

TEST_F(Walk, ReportsWhatItCannotRead) {
  make_directory("/closed");
  make_directory("/blind");
  for (const char* name : {"/closed/a", "/blind/b", "/blind/c", "/d"}) make_file(AT_FDCWD, top + name, 5);
  ASSERT_EQ(
      chmod(top.c_str(), 0755) | chmod((top + "/closed").c_str(), 0) | chmod((top + "/blind").c_str(), 0444),
      0);
  const WalkResult result = on_ranks(3, [&](Transport& transport) {
    // Root may read anything. For other users this does nothing.
    constexpr uid_t nobody = 65534;
    setfsuid(nobody);
    return walk(transport, top);
  });
  setfsuid(geteuid());
  if (result.files == 4) GTEST_SKIP() << "this user cannot be kept out of a directory";
  EXPECT_THAT(result.problems,
              ::testing::ElementsAre(top + "/blind: Permission denied", top + "/closed: Permission denied"));
  EXPECT_EQ(result.directories, 3U);
  EXPECT_EQ(result.files, 3U);
  EXPECT_EQ(result.bytes, 5U);
}

TEST_F(Walk, RefusesATopThatIsNoDirectory) {
  make_file(AT_FDCWD, top + "/file", 0);
  for (const std::string& path : {top + "/file", top + "/absent", std::string()})
    EXPECT_THROW(walked(path), UsageError);
}

}  // namespace
}  // namespace tacet::job
