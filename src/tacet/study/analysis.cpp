#include "tacet/study/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace tacet::study {

Estimate estimate(const sim::Summary& summary) {
  return {summary.mean(), summary.count() < 2 ? 0 : summary.ci95()};
}

// Wilson's interval, as one half-width that covers both of its sides.
Estimate proportion(std::uint64_t hits, std::uint64_t trials) {
  const auto n = static_cast<double>(trials);
  const double p = static_cast<double>(hits) / n;
  const double z2 = 1.96 * 1.96;
  const double centre = (p + z2 / (2 * n)) / (1 + z2 / n);
  return {p, std::abs(centre - p) + std::sqrt(z2 * (p * (1 - p) + z2 / (4 * n)) / n) / (1 + z2 / n)};
}

void add_estimate(report::Row& row, const std::string& name, Estimate value) {
  row.emplace_back(name, value.mean);
  row.emplace_back(name + "_ci95", value.ci95);
}

Fit fit_line(std::span<const Point> points) {
  double mean_x = 0;
  double mean_y = 0;
  for (const Point& point : points) {
    mean_x += point.x / static_cast<double>(points.size());
    mean_y += point.y.mean / static_cast<double>(points.size());
  }
  double covariance = 0;
  double variance = 0;
  for (const Point& point : points) {
    covariance += (point.x - mean_x) * (point.y.mean - mean_y);
    variance += (point.x - mean_x) * (point.x - mean_x);
  }
  Fit fit{.slope = covariance / variance};
  fit.intercept = mean_y - fit.slope * mean_x;
  for (const Point& point : points) {
    const double miss = std::abs(fit.slope * point.x + fit.intercept - point.y.mean);
    fit.worst_miss = std::max(fit.worst_miss, miss / std::abs(point.y.mean));
  }
  return fit;
}

double growth_exponent(std::span<const Point> points) {
  std::vector<Point> logarithms;
  for (const Point& point : points) logarithms.push_back({std::log(point.x), {std::log(point.y.mean)}});
  return fit_line(logarithms).slope;
}

Series reference(std::string name, const Series& like, const std::function<double(double)>& formula) {
  Series series{.name = std::move(name), .style = Series::Style::reference};
  for (const Point& point : like.points) series.points.push_back({point.x, {formula(point.x)}});
  std::sort(series.points.begin(), series.points.end(),
            [](const Point& a, const Point& b) { return a.x < b.x; });
  return series;
}

std::string comparison(Estimate a, Estimate b) {
  if (clearly_below(a, b)) return percent(1 - a.mean / b.mean) + " below";
  if (!clearly_below(b, a)) return "not clearly different from";
  if (b.mean <= 0) return "above";
  return a.mean < 2 * b.mean ? percent(a.mean / b.mean - 1) + " above" : to_text(a.mean / b.mean) + " times";
}

std::string percent(double fraction) {
  return fmt::format("{:.{}f}%", 100 * fraction, std::abs(fraction) < 0.1 ? 1 : 0);
}

std::string listing(const std::vector<std::string>& items) {
  std::string text;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (index > 0) text += index + 1 == items.size() ? " and " : ", ";
    text += items[index];
  }
  return text;
}

void sort_ascending(Bars& bars) {
  std::sort(bars.bars.begin(), bars.bars.end(), [](const Bars::Bar& a, const Bars::Bar& b) {
    return std::tie(a.value.mean, a.label) < std::tie(b.value.mean, b.label);
  });
}

std::string extremes(const std::string& subject, Bars bars) {
  sort_ascending(bars);
  const Bars::Bar& lowest = bars.bars.front();
  const Bars::Bar& highest = bars.bars.back();
  if (!clearly_below(lowest.value, highest.value)) {
    return fmt::format("{}: no clear difference, from {} to {}.", subject, to_text(lowest.value),
                       to_text(highest.value));
  }
  std::vector<std::string> tied;
  for (const Bars::Bar& bar : std::span(bars.bars).subspan(1)) {
    if (!clearly_below(lowest.value, bar.value)) tied.push_back(bar.label);
  }
  return fmt::format("{}: lowest for {} ({}){}; highest for {} ({}).", subject, lowest.label,
                     to_text(lowest.value), tied.empty() ? "" : ", within chance of " + listing(tied),
                     highest.label, to_text(highest.value));
}

Bars last_points(const Plot& plot) {
  Bars bars{.title = plot.y.label};
  for (const Series& series : plot.series) {
    if (series.style != Series::Style::reference) bars.bars.push_back({series.name, series.points.back().y});
  }
  return bars;
}

}  // namespace tacet::study
