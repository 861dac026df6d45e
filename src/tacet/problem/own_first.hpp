#pragma once

#include <algorithm>
#include <vector>

namespace tacet::problem {

// A student's own `maekawa` takes the place of ours.
template <class Algorithm>
std::vector<Algorithm> followed_by(std::vector<Algorithm> own, const std::vector<Algorithm>& shipped) {
  for (const Algorithm& algorithm : shipped) {
    const auto same_name = [&](const Algorithm& other) { return other.info.name == algorithm.info.name; };
    if (std::none_of(own.begin(), own.end(), same_name)) own.push_back(algorithm);
  }
  return own;
}

}  // namespace tacet::problem
