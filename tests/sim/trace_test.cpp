#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "sim/termination_support.hpp"
#include "tacet/report/trace_export.hpp"

namespace tacet::report {
namespace {

using model::Trace;
using testing::HasSubstr;
using testing::Not;

// The first node sends three messages: one is overtaken, and one is lost.
Trace small_trace() {
  Trace trace{.title = "<title>", .names = {"New York", "b\"\\"}, .links = {{0, 1}}, .initial = {{}, {}}};
  trace.begin_step(0, 0, "starts");
  const auto slow = trace.send(1, "query n=1", Trace::Tone::query);
  const auto lost = trace.send(1, "query n=2", Trace::Tone::query);
  trace.end_step({.status = Trace::Status::red});
  trace.begin_step(1, 0, "goes on");
  const auto quick = trace.send(1, "basic", Trace::Tone::basic);
  trace.end_step({.status = Trace::Status::red});
  trace.begin_delivery(2, quick);
  trace.end_step({.active = true, .variables = {{"x", "1"}}});
  trace.lose(3, lost);
  trace.begin_delivery(4.5, slow);
  trace.note("joins");
  trace.end_step({.status = Trace::Status::green, .points_to = 0});
  return trace;
}

TEST(TraceExport, TheEndingPicksTheFormat) {
  EXPECT_EQ(trace_format("a.b/RUN.HTML"), TraceFormat::player);
  EXPECT_EQ(trace_format("run.jsonl"), TraceFormat::json_lines);
  EXPECT_EQ(trace_format("run.log"), TraceFormat::shiviz);
  EXPECT_EQ(trace_format("run.dot"), TraceFormat::dot);
  EXPECT_EQ(trace_format("a.html/run"), std::nullopt);
  EXPECT_EQ(trace_format("html"), std::nullopt);
}

TEST(TraceExport, JsonLinesHasAHeaderAndALineForEachStep) {
  const TraceFile file = render(small_trace(), TraceFormat::json_lines);
  EXPECT_EQ(std::count(file.content.begin(), file.content.end(), '\n'), 6);
  EXPECT_THAT(file.content, testing::StartsWith(R"({"format":"tacet-trace","version":1,)"));
  EXPECT_THAT(file.content,
              HasSubstr(R"({"step":4,"time":3.0,"node":1,"text":"","received":1,"lost":true,"sent":[],)"
                        R"("state":{"status":"white","active":true,"variables":{"x":"1"}}})"));
  EXPECT_EQ(file.shortened, "");
}

TEST(TraceExport, ShiVizGetsOneWordNamesAndVectorClocks) {
  EXPECT_EQ(render(small_trace(), TraceFormat::shiviz).content,
            R"log((?<host>\S*) (?<clock>{.*})\n(?<event>.*)

New_York#0 {"New_York#0":1}
starts
New_York#0 {"New_York#0":2}
goes on
b__#1 {"New_York#0":2,"b__#1":1}
gets basic from New York
b__#1 {"New_York#0":2,"b__#1":2}
gets query n=1 from New York; joins
)log");
}

TEST(TraceExport, DotPointsFromParentToChild) {
  EXPECT_THAT(render(small_trace(), TraceFormat::dot).content, HasSubstr(R"(  "New York" -> "b\"\\";)"));
}

TEST(TraceExport, NamesStayTextInAPage) {
  Trace trace = small_trace();
  trace.names[0] = trace.title = trace.outcome = trace.command = "</script><b><!--";
  const std::string page = render(trace, TraceFormat::player).content;
  EXPECT_THAT(page, Not(HasSubstr("<b>")));
  EXPECT_THAT(page, Not(HasSubstr("<!--")));
}

TEST(TraceExport, ALongRunIsShortenedAndSaysSo) {
  Trace trace;
  const auto outcome = sim::run_termination(sim::detector("echo-time"), graph::torus(120, 120),
                                            {.workload = sim::Workload::none}, 1, &trace);
  EXPECT_EQ(trace.steps.size(), Trace::step_limit);
  EXPECT_EQ(trace.steps.size() + trace.steps_left_out, 1 + outcome.control_messages + outcome.announcements);
  const TraceFile page = render(trace, TraceFormat::player);
  EXPECT_THAT(page.shortened, testing::MatchesRegex(
                                  "Shortened to the first [0-9]+ of 72000 steps.*5000 of its 14400 nodes.*"));
  EXPECT_THAT(page.content, HasSubstr(page.shortened));
  // The tree is whole, however long the run.
  const TraceFile dot = render(trace, TraceFormat::dot);
  EXPECT_EQ(std::count(dot.content.begin(), dot.content.end(), '>'), 14'399);
}

}  // namespace
}  // namespace tacet::report
