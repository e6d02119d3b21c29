#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace pp::apps {

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values.at((values.size() - 1) / 2), values.at(values.size() / 2));
}

}  // namespace pp::apps
