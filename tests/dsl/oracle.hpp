// Grids for plain serial loops, which share nothing with the compiler.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace pp::test {

using Triple = std::array<int64_t, 3>;

struct Cell {
  Triple at;

  // A neighbour.
  Cell operator()(int64_t i, int64_t j = 0, int64_t k = 0) const {
    return {{at[0] + i, at[1] + j, at[2] + k}};
  }
};

enum class Edge { kFixed, kPeriodic, kMirror };

struct World {
  Triple extents = {1, 1, 1};
  std::map<std::string, std::vector<double>> fields;  // which hold an f32 exactly too

  // Throws if a fixed field is read outside the grid.
  size_t index(Cell cell, Edge edge) const;

  template <typename T>
  auto reader(const std::string& name, Edge edge = Edge::kFixed) const {
    return [this, edge, &values = fields.at(name)](Cell cell) {
      return static_cast<T>(values[index(cell, edge)]);
    };
  }

  // Sets every cell but the first `low` and the last `high` along each axis.
  void update(const std::string& name, const std::function<double(Cell)>& value, Triple low = {},
              Triple high = {});
};

}  // namespace pp::test
