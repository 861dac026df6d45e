#include <gmock/gmock.h>
#include <unistd.h>
#include <zlib.h>

#include "graph/support.hpp"
#include "tacet/graph/shape.hpp"

namespace tacet::graph {
namespace {

using ::testing::HasSubstr;

class Files : public ::testing::Test {
 protected:
  void TearDown() override { unlink(path.c_str()); }

  // zlib's mode "T" writes without compressing.
  void write(const std::string& text, const char* mode = "wbT") const {
    gzFile file = gzopen(path.c_str(), mode);
    ASSERT_EQ(gzwrite(file, text.data(), text.size()), static_cast<int>(text.size()));
    ASSERT_EQ(gzclose(file), Z_OK);
  }

  const std::string path = ::testing::TempDir() + "tacet-graph-" + std::to_string(getpid());
};

// A METIS path of several megabytes, in which a miscounted line end is an error.
std::string long_path(Node nodes) {
  std::string text = std::to_string(nodes) + " " + std::to_string(nodes - 1) + "\r\n2\r\n";
  for (Node node = 2; node < nodes; ++node)
    text += std::to_string(node - 1) + " " + std::to_string(node + 1) + "\r\n";
  return text + std::to_string(nodes - 1) + "\r\n";
}

TEST_F(Files, LinesMayStraddleThePiecesInWhichAFileIsRead) {
  constexpr Node nodes = 100'000;
  constexpr std::size_t piece = 1 << 20;
  std::string text = long_path(nodes);
  text.insert(0, piece - 1 - text.rfind('\r', piece - 1), ' ');
  ASSERT_EQ(text.substr(piece - 1, 2), "\r\n");
  for (const char* mode : {"wbT", "wb1"}) {
    write(text, mode);
    std::vector<std::pair<std::uint64_t, std::uint64_t>> reports;
    const Loaded loaded = load(path, {.progress = [&](std::string_view activity, auto done, auto total) {
                                 if (activity == "reading") reports.emplace_back(done, total);
                               }});
    EXPECT_EQ(loaded.format, "metis");
    EXPECT_EQ(eccentricity(loaded.graph, 0), nodes - 1);
    ASSERT_GE(reports.size(), 2U);
    EXPECT_EQ(reports.back().first, reports.back().second);
  }
}

TEST_F(Files, TruncatedGzipIsRefused) {
  write("1 2\n2 3\n3 4\n4 5\n5 6\n6 7\n", "wb");
  ASSERT_EQ(truncate(path.c_str(), 25), 0);
  EXPECT_THAT(outcome([&] { return load(path); }), HasSubstr("truncated"));
}

TEST_F(Files, GzipThatUnpacksToFarMoreIsRefused) {
  const std::string text = "1 2\n#" + std::string(32 << 20, '-');
  write(text, "wb");
  EXPECT_THAT(outcome([&] { return load(path); }), HasSubstr("past the limit of 200 times its size"));
  write(text);
  EXPECT_EQ(outcome([&] { return load(path); }), "1 2 | 1-2");
}

TEST_F(Files, ANetworkIsTheLargestComponent) {
  write("digraph { a -> b; c -> d; e -> d }");
  const Loaded network = load_network(path, for_paths);
  EXPECT_EQ(picture(network.graph), "c d e | c-d d-e");
  EXPECT_THAT(network.notes, ::testing::ElementsAre(HasSubstr("leaves out 2 of 5 nodes")));
}

TEST_F(Files, ThatCannotBeReadSayWhy) {
  EXPECT_THAT(outcome([&] { return load(path); }), HasSubstr("No such file"));
  EXPECT_THAT(outcome([] { return load("/"); }), HasSubstr("Is a directory"));
}

}  // namespace
}  // namespace tacet::graph
