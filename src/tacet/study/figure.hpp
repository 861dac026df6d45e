#pragma once

// A study's results as plain data. page.hpp draws them.

#include <cstdint>
#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "tacet/model/trace.hpp"
#include "tacet/report/table.hpp"

namespace tacet::study {

// A mean, and half the width of its 95% confidence interval.
struct Estimate {
  double mean = 0;
  double ci95 = 0;

  double low() const { return mean - ci95; }
  double high() const { return mean + ci95; }
  Estimate operator/(double divisor) const { return {mean / divisor, ci95 / divisor}; }
};

struct Point {
  double x = 0;
  Estimate y;
};

struct Series {
  enum class Style : std::uint8_t {
    line_and_marks,
    // For many points: the interval is a band.
    line,
    marks,
    // A formula, not a measurement.
    reference,
  };

  std::string name;
  std::vector<Point> points{};
  Style style = Style::line_and_marks;
};

struct Axis {
  std::string label;
  bool logarithmic = false;
  // No value, and no interval, goes beyond this.
  double limit = std::numeric_limits<double>::infinity();
};

struct Plot {
  Axis x;
  Axis y;
  std::vector<Series> series{};
};

struct Bars {
  struct Bar {
    std::string label;
    Estimate value;
  };
  std::string title;
  std::vector<Bar> bars{};
};

// A small table of text, with its headings in the first row.
using Grid = std::vector<std::vector<std::string>>;

// A trace is drawn as a space-time diagram. Every string is text, never markup.
using Panel = std::variant<Plot, Bars, Grid, model::Trace>;

struct Figure {
  // For links and for the name of the CSV file.
  std::string id;
  std::string title;
  // What was run.
  std::string method;
  std::vector<Panel> panels{};
  // What the data show.
  std::vector<std::string> conclusions{};
  // Runs that ended in a fault where none was meant to, each with the command that shows it.
  std::vector<std::string> faults{};
  // Together they print `data`.
  std::vector<std::string> commands{};
  report::Table data{};
};

struct Chapter {
  std::string id;
  std::string title;
  std::string introduction;
  std::vector<Figure> figures{};
};

// Three significant digits, or a whole number with its thousands apart: "0.0312", "27.9", "12,400".
std::string to_text(double number);
// "27.9 ± 0.1", or only the mean if every trial agreed.
std::string to_text(Estimate estimate);

}  // namespace tacet::study
