#pragma once

// The arithmetic and the phrases from which conclusions are made.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tacet/sim/detail/statistics.hpp"
#include "tacet/study/figure.hpp"

namespace tacet::study {

Estimate estimate(const sim::Summary& summary);
Estimate proportion(std::uint64_t hits, std::uint64_t trials);
// Adds the columns `name` and `name`_ci95.
void add_estimate(report::Row& row, const std::string& name, Estimate value);

// A least-squares line.
struct Fit {
  double slope = 0;
  double intercept = 0;
  // The largest miss, as a fraction of the value missed.
  double worst_miss = 0;
};
Fit fit_line(std::span<const Point> points);
// The p of y = c x^p.
double growth_exponent(std::span<const Point> points);

// `formula` at the places where `like` was measured.
Series reference(std::string name, const Series& like, const std::function<double(double)>& formula);

// Whether the two confidence intervals are apart, with `a` the lower.
inline bool clearly_below(Estimate a, Estimate b) { return a.high() < b.low(); }

inline bool lower_mean(const Point& a, const Point& b) { return a.y.mean < b.y.mean; }

// "3 times", "20% above", "40% below" or "not clearly different from".
std::string comparison(Estimate a, Estimate b);
// "2.1%"
std::string percent(double fraction);
// "a, b and c"
std::string listing(const std::vector<std::string>& items);

void sort_ascending(Bars& bars);
// Names the lowest bar, any that are not clearly above it, and the highest: "<subject>: lowest for ...".
std::string extremes(const std::string& subject, Bars bars);
// The last point of each measured series.
Bars last_points(const Plot& plot);

}  // namespace tacet::study
