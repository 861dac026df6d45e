#include "tacet/study/study.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <cstdio>

#include "tacet/graph/generators.hpp"
#include "tacet/study/analysis.hpp"
#include "tacet/study/draw.hpp"
#include "tacet/study/page.hpp"
#include "tacet/study/scale.hpp"

namespace tacet::study {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const std::vector<Chapter>& quick_study() {
  static const graph::Graph graph = graph::torus(3, 4);
  static const std::vector<Chapter> chapters =
      run({.network = {&graph, "<b>mine</b>", "torus:3x4"}, .quick = true, .seed = 7});
  return chapters;
}

std::string conclusions_of(std::string_view id) {
  for (const Chapter& chapter : quick_study()) {
    for (const Figure& figure : chapter.figures) {
      if (figure.id == id) return listing(figure.conclusions);
    }
  }
  return "no such figure";
}

TEST(Study, FindsWhatIsKnownToBeTrue) {
  EXPECT_THAT(conclusions_of("lee-size"), HasSubstr("exactly 2(N-1) messages, in every trial, at 4 of 4"));
  EXPECT_THAT(conclusions_of("lee-hypotheses"), HasSubstr("with load, holds only in direction"));
  EXPECT_THAT(conclusions_of("lee-hypotheses"), Not(HasSubstr("does not hold")));
  EXPECT_THAT(conclusions_of("lee-staircase"), HasSubstr("billiard: a staircase"));
  EXPECT_THAT(conclusions_of("mattern-one-wave"), HasSubstr("exactly 2e messages on 14 of 14"));
  EXPECT_THAT(conclusions_of("mattern-initiators"), HasSubstr("echo-time, random ids: within"));
  EXPECT_THAT(conclusions_of("mattern-initiators"), HasSubstr("echo-time, ordered ids: beyond"));
  EXPECT_THAT(conclusions_of("mattern-link-counters"), HasSubstr("The bound holds"));
  for (const Figure& figure : quick_study().back().figures) EXPECT_EQ(figure.panels.size(), 1) << figure.id;
  for (const Chapter& chapter : quick_study()) {
    for (const Figure& figure : chapter.figures) EXPECT_THAT(figure.faults, IsEmpty());
  }
}

// The command's own exit status is 1 where it shows a fault.
std::string json_from(const std::string& command) {
  const std::string line =
      "'" TACET_COMMAND "'" + command.substr(command.find(' ')) + " --format json 2>/dev/null";
  std::string text;
  FILE* pipe = popen(line.c_str(), "r");
  for (int byte = 0; pipe != nullptr && (byte = std::fgetc(pipe)) != EOF;) text += static_cast<char>(byte);
  if (pipe != nullptr) pclose(pipe);
  std::erase(text, ' ');
  return text;
}

TEST(Study, AFiguresCommandsPrintItsData) {
  std::size_t compared = 0;
  for (const Chapter& chapter : quick_study()) {
    for (const Figure& figure : chapter.figures) {
      std::string printed;
      for (const std::string& command : figure.commands) printed += json_from(command);
      for (const report::Row& row : figure.data) {
        for (const auto& [name, value] : row) {
          const bool is_result = name == "messages_per_entry" || name == "control_messages" ||
                                 name == "share_of_verdicts" || name == "verdict";
          // A mean of no trials is null there.
          if (!is_result || to_json(value) == "0.0") continue;
          ++compared;
          const std::string field = to_json(report::Value(name)).append(":").append(to_json(value));
          EXPECT_NE(printed.find(field), std::string::npos) << figure.id << " " << field;
        }
      }
    }
  }
  EXPECT_GT(compared, 800);
}

TEST(Study, AUsersNameStaysText) {
  const std::string page = render(quick_study(), "tacet study --graph '</code>'");
  EXPECT_NE(page.find("&#60;b&#62;mine&#60;/b&#62;"), std::string::npos);
  EXPECT_EQ(page.find("<b>mine"), std::string::npos);
  EXPECT_EQ(page.find("'</code>"), std::string::npos);
}

TEST(Study, ANetworkOfOneNodeHasFiniteFigures) {
  const graph::Graph graph = graph::path(1);
  const auto chapters = run({.chapters = {"network"}, .network = {&graph, "one", "path:1"}, .quick = true});
  ASSERT_EQ(chapters.size(), 1);
  for (const Figure& figure : chapters[0].figures) EXPECT_THAT(figure.faults, IsEmpty());
  EXPECT_EQ(render(chapters, "").find("nan%"), std::string::npos);
}

TEST(StudyAnalysis, ConclusionsFollowTheIntervals) {
  EXPECT_EQ(comparison({10, 1}, {11, 1}), "not clearly different from");
  EXPECT_EQ(comparison({5, 1}, {10, 1}), "50% below");
  EXPECT_EQ(comparison({15, 1}, {10, 1}), "50% above");
  EXPECT_EQ(comparison({30, 1}, {10, 1}), "3 times");
  EXPECT_EQ(extremes("Cost", {"", {{"c", {9}}, {"b", {2}}, {"a", {2}}}}),
            "Cost: lowest for a (2), within chance of b; highest for c (9).");
  EXPECT_THAT(extremes("Cost", {"", {{"a", {9, 2}}, {"b", {8, 2}}}}), HasSubstr("no clear difference"));
}

TEST(StudyAnalysis, FitsAndIntervals) {
  const std::vector<Point> roots{{1, {3}}, {4, {6}}, {100, {30}}};
  EXPECT_NEAR(growth_exponent(roots), 0.5, 1e-12);
  EXPECT_GT(fit_line(roots).worst_miss, 0.1);
  // Wilson's interval for none of 100 ends at 3.7%.
  EXPECT_NEAR(proportion(0, 100).high(), 0.037, 0.001);
}

TEST(StudyDrawing, APlotTakesAsManySeriesAsTheCatalogueHas) {
  Plot plot{{"x"}, {"y"}};
  for (int index = 0; index < 20; ++index)
    plot.series.push_back({"series " + std::to_string(index), {{1, {2}}}});
  const std::string markup = draw(plot);
  for (const Series& series : plot.series) EXPECT_THAT(markup, testing::HasSubstr(series.name + "</label>"));
  EXPECT_THAT(markup, testing::Not(testing::HasSubstr("#mark8")));
}

TEST(StudyDrawing, NumbersAndScalesAreRound) {
  EXPECT_EQ(to_text(1234567.8), "1,234,568");
  EXPECT_EQ(to_text(-123.4), "-123");
  EXPECT_EQ(to_text(0.03125), "0.0312");
  EXPECT_EQ(to_text(Estimate{27.894, 0.021}), "27.89\u00a0±\u00a00.02");
  EXPECT_THAT(Scale(3, 78, false).ticks(), ElementsAre(0, 20, 40, 60, 80));
  EXPECT_THAT(Scale(3, 4000, true).ticks(), ElementsAre(10, 100, 1000));
  EXPECT_DOUBLE_EQ(Scale(1, 100, true).percent(10), 50);
  for (const Scale& flat : {Scale(0, 0, false), Scale(5, 5, true)})
    EXPECT_TRUE(std::isfinite(flat.percent(5)));
}

}  // namespace
}  // namespace tacet::study
