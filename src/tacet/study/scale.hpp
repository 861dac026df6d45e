#pragma once

#include <vector>

namespace tacet::study {

// Maps numbers onto an axis whose ends and ticks are round.
class Scale {
 public:
  // A linear axis includes zero. On a logarithmic one, `least` and `most` must be positive.
  Scale(double least, double most, bool logarithmic);

  // From 0 to 100 along the axis. A value beyond an end sits at that end.
  double percent(double value) const;
  const std::vector<double>& ticks() const { return ticks_; }

 private:
  void fit_linear(double least, double most);
  void fit_logarithmic(double least, double most);

  bool logarithmic_;
  double low_ = 0;
  double high_ = 1;
  std::vector<double> ticks_;
};

}  // namespace tacet::study
