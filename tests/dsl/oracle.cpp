#include "dsl/oracle.hpp"

#include <stdexcept>

namespace pp::test {

size_t World::index(Cell cell, Edge edge) const {
  int64_t index = 0;
  for (size_t axis = 0; axis < extents.size(); axis++) {
    const int64_t n = extents[axis];
    int64_t at = cell.at[axis];
    while (at < 0 || at >= n) {
      if (edge == Edge::kFixed) {
        throw std::out_of_range("the oracle reads outside a fixed field");
      }
      const int64_t wrapped = at < 0 ? at + n : at - n;
      const int64_t reflected = at < 0 ? -1 - at : 2 * n - 1 - at;
      at = edge == Edge::kPeriodic ? wrapped : reflected;
    }
    index = index * n + at;
  }
  return index;
}

void World::update(const std::string& name, const std::function<double(Cell)>& value, Triple low,
                   Triple high) {
  std::vector<double>& values = fields.at(name);
  for (int64_t i = low[0]; i < extents[0] - high[0]; i++) {
    for (int64_t j = low[1]; j < extents[1] - high[1]; j++) {
      for (int64_t k = low[2]; k < extents[2] - high[2]; k++) {
        values[index({{i, j, k}}, Edge::kFixed)] = value({{i, j, k}});
      }
    }
  }
}

}  // namespace pp::test
