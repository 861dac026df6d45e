#include <gtest/gtest.h>

#include <cctype>

#include "check/support.hpp"
#include "tacet/base/error.hpp"
#include "tacet/check/links.hpp"

namespace tacet::check {
namespace {

const std::string header = "scenario 1\nmodel mutex algorithm=ricart-agrawala nodes=2\n";
const std::string clean = header +
                          "acquire 0\n"
                          "    0 -> 1 request stamp=1\n"
                          "deliver 0 -> 1\n"
                          "    1 -> 0 reply\n"
                          "deliver 1 -> 0 reply\n"
                          "    0 granted\n"
                          "verdict ok\n";

Replay play(const std::string& text) {
  const Scenario scenario = read_scenario(text, "file");
  return replay(scenario, *make_model(scenario.setup, shipped()));
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string first_difference(const std::string& text) {
  const Replay result = play(text);
  return result.differences.empty()
             ? ""
             : result.differences[0].substr(0, result.differences[0].find_first_of(";\n"));
}

TEST(Scenario, ReadsTheSameHoweverItWasSaved) {
  std::string upper = clean;
  for (char& c : upper) c = static_cast<char>(std::toupper(c));
  for (const std::string& text :
       {clean, upper, "\xef\xbb\xbf" + clean, replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"),
        replaced(clean, " ", "\t"), replaced(clean, "\n", "  # note\n\n"), "Scenario of a tie\n" + clean,
        "  " + replaced(clean, "\n", "\n  "), clean.substr(0, clean.size() - 1)}) {
    const Replay result = play(text);
    EXPECT_EQ(result.differences, std::vector<std::string>()) << text;
    EXPECT_EQ(result.run.steps.size(), 3U) << text;
  }
}

TEST(Scenario, SaysWhereTheRunIsNotAsWritten) {
  EXPECT_EQ(first_difference(replaced(clean, "stamp=1", "stamp=2")),
            "line 3: 'acquire 0' has these effects:");
  EXPECT_EQ(first_difference(replaced(clean, "    0 granted\n", "")),
            "line 7: 'deliver 1 -> 0 reply' has these effects:");
  EXPECT_EQ(first_difference(replaced(clean, "verdict ok", "verdict deadlock")),
            "the verdict is ok, not deadlock");
  EXPECT_EQ(first_difference(header + "release 0\n"), "line 3: 'release 0' is not possible here");
  EXPECT_EQ(first_difference(header + "acquire\n"), "line 3: 'acquire' does not say which move");
  EXPECT_EQ(first_difference(header + "repeat\nacquire 0\n"),
            "the steps after 'repeat' do not lead back to where they began");
  EXPECT_EQ(first_difference(header + "acquire 0\ndeliver\n"), "");
}

TEST(Scenario, CallsALoopALivelockOnlyIfItIsFair) {
  // Node 0 keeps the token to itself only because node 1's request never arrives.
  const Replay unfair = play(
      "scenario 1\nmodel mutex algorithm=suzuki-kasami nodes=2 forever=yes\n"
      "acquire 1\nrepeat\nacquire 0\nrelease 0\n");
  EXPECT_EQ(unfair.differences, std::vector<std::string>());
  EXPECT_EQ(unfair.finding.verdict, Verdict::ok);
}

TEST(Scenario, RefusesWhatItCannotRead) {
  for (const std::string& text :
       {std::string(), std::string("scenario 2\n"), std::string("scenario 1\n"),
        std::string("scenario 1\nacquire 0\n"), std::string("s\0c\0", 4), header + "    0 granted\n",
        header + "repeat\n", header + "verdict fine\n", clean + clean, replaced(clean, "nodes=2", "nodes"),
        replaced(clean, "nodes=2", "nodes=0"), replaced(clean, "nodes=2", "nodes=2 nodes=3"),
        replaced(clean, "nodes=2", "colour=red"), replaced(clean, "mutex", "lock"),
        replaced(clean, "ricart", "ricard")}) {
    EXPECT_THROW(play(text), UsageError) << text;
  }
}

TEST(Links, KeepTheOrderOfTheNodes) {
  EXPECT_EQ(to_text(parse_links("2-10,1-2,2-1")), "1-2,2-10");
  EXPECT_EQ(parse_links("b-a,a-c").names, (std::vector<std::string>{"b", "a", "c"}));
  const Links shuffled{{"7", "3", "5"}, {{0, 2}, {1, 2}}};
  EXPECT_EQ(parse_links(to_text(shuffled)).names, shuffled.names);
  EXPECT_EQ(parse_links(to_text(shuffled)).pairs, shuffled.pairs);
  for (const char* bad : {"", "1-", "1-2,", "1-2-3", "a b"})
    EXPECT_THROW(parse_links(bad), UsageError) << bad;
  EXPECT_THROW(run("termination algorithm=echo-time graph=0-1,2-3"), UsageError);
}

}  // namespace
}  // namespace tacet::check
