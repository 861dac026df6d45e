#pragma once

#include <cstdint>

namespace tacet::sim {

// The mean of independent observations, one for each trial, with its 95% confidence interval.
class Summary {
 public:
  void add(double value);

  std::uint64_t count() const { return count_; }
  // Zero when there are no observations, as are min() and max().
  double mean() const { return count_ == 0 ? 0 : sum_ / static_cast<double>(count_); }
  double min() const { return min_; }
  double max() const { return max_; }
  // The interval is mean() plus or minus this, by Student's t. NaN for fewer than two observations, which
  // say nothing of the spread.
  double ci95() const;

 private:
  std::uint64_t count_ = 0;
  double sum_ = 0;
  double running_mean_ = 0;  // Welford's recurrence, which keeps equal observations at exactly no spread.
  double squared_deviations_ = 0;
  double min_ = 0;
  double max_ = 0;
};

}  // namespace tacet::sim
