#include "tacet/study/draw.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "tacet/report/html.hpp"
#include "tacet/report/trace_export.hpp"
#include "tacet/study/scale.hpp"

namespace tacet::study {
namespace {

using report::escape_html;
using Style = Series::Style;

// A circle, a square, two triangles, a diamond, a cross, a plus and a ring, each about the origin.
constexpr std::array<std::string_view, 8> mark_paths = {
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "M-3.5-3.5h7v7h-7z",
    "M0-5l5 9h-10z",
    "M0-5.5l5 5.5-5 5.5-5-5.5z",
    "M0 5l5-9h-10z",
    "M-5-3l2-2 3 3 3-3 2 2-3 3 3 3-2 2-3-3-3 3-2-2 3-3z",
    "M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
    "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0M-3 0a3 3 0 1 1 6 0a3 3 0 1 1-6 0"};

struct Extent {
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  void include(double value, const Axis& axis) {
    if (axis.logarithmic && value <= 0) return;
    least = std::min(least, value);
    most = std::max(most, std::min(value, axis.limit));
  }
  Scale scale(const Axis& axis) const {
    return least <= most ? Scale(least, most, axis.logarithmic) : Scale(1, 1, axis.logarithmic);
  }
};

struct Frame {
  Scale horizontal;
  Scale vertical;

  double x(double value) const { return horizontal.percent(value); }
  double y(double value) const { return 100 - vertical.percent(value); }
};

Frame frame_for(const Plot& plot) {
  Extent x;
  Extent y;
  for (const Series& series : plot.series) {
    for (const Point& point : series.points) {
      x.include(point.x, plot.x);
      y.include(point.y.mean, plot.y);
      y.include(point.y.high(), plot.y);
    }
  }
  return {x.scale(plot.x), y.scale(plot.y)};
}

std::string tick_label(double value) {
  if (value >= 1e6) return to_text(value / 1e6) + "M";
  return value >= 1e4 ? to_text(value / 1e3) + "k" : to_text(value);
}

std::string draw_axes(const Frame& frame) {
  std::string svg;
  for (const double tick : frame.horizontal.ticks()) {
    svg += fmt::format(R"(<line class="rule" x1="{0:.2f}%" x2="{0:.2f}%" y2="100%"/>)"
                       R"(<text x="{0:.2f}%" y="100%" dy="1.4em" text-anchor="middle">{1}</text>)",
                       frame.x(tick), tick_label(tick));
  }
  for (const double tick : frame.vertical.ticks()) {
    svg += fmt::format(R"(<line class="rule" y1="{0:.2f}%" y2="{0:.2f}%" x2="100%"/>)"
                       R"(<text y="{0:.2f}%" dx="-0.6em" dy="0.35em" text-anchor="end">{1}</text>)",
                       frame.y(tick), tick_label(tick));
  }
  return svg;
}

// A polyline takes no percentages, so it sits in a picture of 100 by 100 that is stretched to fit.
std::string draw_line(const Series& series, const Frame& frame) {
  const auto place = [&](double x, double y) {
    return fmt::format("{:.2f},{:.2f} ", frame.x(x), frame.y(y));
  };
  std::string line;
  std::string band;
  for (const Point& point : series.points) {
    line += place(point.x, point.y.mean);
    if (series.style != Style::line) continue;
    band.insert(0, place(point.x, point.y.low())).append(place(point.x, point.y.high()));
  }
  return fmt::format(R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none">)"
                     R"(<polygon points="{}"/><polyline points="{}"/></svg>)",
                     band, line);
}

std::string draw_marks(const Series& series, std::size_t index, const Frame& frame) {
  std::string svg;
  for (const Point& point : series.points) {
    if (point.y.ci95 > 0) {
      svg += fmt::format(R"(<line x1="{0:.2f}%" x2="{0:.2f}%" y1="{1:.2f}%" y2="{2:.2f}%"/>)",
                         frame.x(point.x), frame.y(point.y.low()), frame.y(point.y.high()));
    }
    svg += fmt::format(R"(<use href="#mark{}" x="{:.2f}%" y="{:.2f}%"><title>{} at {}: {}</title></use>)",
                       index, frame.x(point.x), frame.y(point.y.mean), escape_html(series.name),
                       to_text(point.x), to_text(point.y));
  }
  return svg;
}

std::string draw_key(const Series& series, std::size_t index, const std::string& classes, bool has_marks) {
  return fmt::format(
      R"(<label><input type="checkbox" class="k{}" checked><svg class="{}" aria-hidden="true">{}{}</svg>{}</label>)",
      index, classes, series.style == Style::marks ? "" : R"(<polyline points="0,7 32,7"/>)",
      has_marks ? fmt::format(R"(<use href="#mark{}" x="16" y="7"/>)", index) : "", escape_html(series.name));
}

std::string axis_label(const Axis& axis) {
  return escape_html(axis.label) + (axis.logarithmic ? " (log scale)" : "");
}

std::string draw_series(const Plot& plot, std::span<const Series> shown, const Frame& frame) {
  std::string svg = draw_axes(frame);
  std::string legend;
  for (std::size_t index = 0; index < shown.size(); ++index) {
    const Series& series = shown[index];
    const bool has_marks = series.style == Style::line_and_marks || series.style == Style::marks;
    const std::string classes = fmt::format("s{}{}{}", index, has_marks ? "" : " dashed",
                                            series.style == Style::reference ? " reference" : "");
    svg += fmt::format("<g class=\"{}\">{}{}</g>\n", classes,
                       series.style == Style::marks ? "" : draw_line(series, frame),
                       has_marks ? draw_marks(series, index, frame) : "");
    legend += draw_key(series, index, classes, has_marks);
  }
  return fmt::format(
      "<div class=\"plot\"><p class=\"y-label\">{0}</p><div class=\"area\">"
      "<svg role=\"img\" aria-label=\"{0} against {1}\">{2}</svg></div>"
      "<p class=\"x-label\">{1}</p><div class=\"legend\">{3}</div></div>\n",
      axis_label(plot.y), axis_label(plot.x), svg, legend);
}

}  // namespace

std::string mark_definitions() {
  std::string svg = R"(<svg width="0" height="0" class="definitions" aria-hidden="true"><defs>)";
  for (std::size_t index = 0; index < mark_paths.size(); ++index) {
    svg += fmt::format(R"(<path id="mark{}" d="{}"/>)", index, mark_paths[index]);
  }
  return svg + "</defs></svg>\n";
}

// Each series needs a shape of its own, so any beyond those go on further plots, at the same scale.
std::string draw(const Plot& plot) {
  const Frame frame = frame_for(plot);
  std::string markup;
  for (std::span<const Series> left = plot.series; !left.empty();) {
    const std::size_t count = std::min(left.size(), mark_paths.size());
    markup += draw_series(plot, left.first(count), frame);
    left = left.subspan(count);
  }
  return markup;
}

std::string draw(const Bars& bars) {
  double longest = std::numeric_limits<double>::min();
  for (const auto& bar : bars.bars) longest = std::max(longest, bar.value.high());
  const auto percent = [&](double value) { return 100 * std::max(value, 0.0) / longest; };
  std::string rows;
  for (const auto& [label, value] : bars.bars) {
    rows += fmt::format(
        R"(<span>{}</span><svg aria-hidden="true"><rect width="{:.2f}%" height="100%"/>)"
        R"(<line x1="{:.2f}%" x2="{:.2f}%" y1="50%" y2="50%"/></svg><span class="number">{}</span>)",
        escape_html(label), percent(value.mean), percent(value.low()), percent(value.high()), to_text(value));
  }
  return fmt::format("<div><p class=\"y-label\">{}</p><div class=\"bars\">{}</div></div>\n",
                     escape_html(bars.title), rows);
}

std::string draw(const Grid& grid) {
  std::string rows;
  for (const auto& row : grid) {
    const char* tag = rows.empty() ? "th" : "td";
    rows += "<tr>";
    for (const std::string& cell : row) rows += fmt::format("<{0}>{1}</{0}>", tag, escape_html(cell));
    rows += "</tr>\n";
  }
  return fmt::format("<div class=\"grid\" tabindex=\"0\"><table>{}</table></div>\n", rows);
}

std::string draw(const model::Trace& trace) { return report::diagram_figure(trace); }

}  // namespace tacet::study
