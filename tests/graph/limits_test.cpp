// Short texts that would cost a great deal. Without its limit, each of these runs for minutes or more.
#include <gmock/gmock.h>

#include "graph/support.hpp"

// Graphviz's parser loses its stack when it is stopped deep inside a statement.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): LeakSanitizer's own name.
extern "C" const char* __lsan_default_suppressions() { return "leak:libcgraph"; }

namespace tacet::graph {
namespace {

using ::testing::HasSubstr;

// Such as "a0 a1 a2".
std::string numbered(const std::string& stem, int count, const std::string& between = " ") {
  std::string text;
  for (int i = 0; i < count; ++i) text.append(i > 0 ? between : "").append(stem).append(std::to_string(i));
  return text;
}

std::string repeated(const std::string& part, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += part;
  return text;
}

// Edges count once more for each subgraph around them, so in here a test reaches the limit soon.
std::string deep_inside(const std::string& statements) {
  return repeated("{", 30) + statements + repeated("}", 30);
}

void expect_refusal(const std::string& text, const char* message) {
  EXPECT_THAT(read(text), HasSubstr(message)) << text.substr(0, 100);
  EXPECT_EQ(read("graph { a -- b [weight=2] }"), "a b | a-b:2") << "after " << text.substr(0, 100);
}

TEST(DotLimits, GroupsMayNotExpandWithoutBound) {
  const std::string product = "{" + numbered("a", 30'000) + "} -> {" + numbered("b", 30'000) + "}";
  expect_refusal("digraph {" + product + "}",
                 "in: groups such as {a b} -> {x y} expand past the limit of 1397");
}

TEST(DotLimits, ListsChainsAndRepeatsCountToo) {
  const std::string lists = numbered("a", 3000, ",") + " -> " + numbered("b", 3000, ",");
  const std::string chain = "subgraph s {" + numbered("a", 100) + "}" + repeated(" -> subgraph s {}", 30);
  expect_refusal("digraph {" + deep_inside(lists) + " \"" + repeated("unread ", 9000) + "\" }",
                 "expand past");
  expect_refusal("strict digraph {" + deep_inside(chain) + "}", "expand past");
}

TEST(DotLimits, GroupsOfAUsualSizeAreRead) {
  const std::string text = "digraph { {" + numbered("a", 200) + "} -> {" + numbered("b", 200) + "} }";
  EXPECT_EQ(parse(text, "in", for_paths).graph.arc_count(), 40'000U);
}

TEST(DotLimits, AttributesMayNotMultiplyWithoutBound) {
  const std::string product = "{" + numbered("a", 1000) + "} -> {" + numbered("b", 1000) + "}";
  const std::string label = "label=\"" + repeated(std::string(1000, 'x') + "\\\n", 200) + "\"";
  expect_refusal("digraph {" + product + "[" + label + "] }", "values for a file of this size");
  expect_refusal("digraph { edge [" + label + "] " + product + "}", "values for a file of this size");
}

TEST(DotLimits, NestingIsLimited) {
  expect_refusal("graph {" + std::string(100'000, '{'),
                 "in: subgraphs are nested past the limit of 100 deep");
}

TEST(DotLimits, AStrictGraphStillMergesItsRepeats) {
  EXPECT_EQ(read("strict graph { a -- b [weight=2]; b -- a [weight=5]; b -- c [weight=3]; b -- c }"),
            "a b c | a-b:5 b-c:3");
  EXPECT_EQ(read("strict graph { a -- b [weight=2]; b -- a [weight=5] }"), "a b | a-b:5");
  EXPECT_EQ(read("strict digraph { a -> b [weight=2]; a -> b [weight=5] }"), "a b | a>b:5");
  EXPECT_EQ(read("digraph { a -> b [weight=2]; a -> b [weight=5] }"), "a b | a>b:2");
}

TEST(Limits, ADefaultWeightMayNotBeEndless) {
  const std::string text = R"(<graphml><key id="weight"><default>1.)" + std::string(1'000'000, '0') +
                           R"(</default></key><graph><node id="1"/><node id="2"/>)" +
                           repeated(R"(<edge source="1" target="2"/>)", 30'000) + "</graph></graphml>";
  EXPECT_THAT(read(text), HasSubstr("not a number"));
}

TEST(Limits, ALongRowOfAttributesIsScannedOnce) {
  EXPECT_EQ(read("1 2 {'weight': 3, 'note" + repeated("':", 300'000) + "}\n"), "1 2 | 1-2:3");
}

}  // namespace
}  // namespace tacet::graph
