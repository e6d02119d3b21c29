#include "suites/kernels/structures.hpp"

#include <cmath>
#include <numeric>

namespace pp::bench {
namespace {

template <typename Length>
HostArray row_starts(int rows, Length length) {
  HostArray starts = input<int>(rows + 1, [=](long i) { return i == 0 ? 0 : length(i - 1); });
  std::partial_sum(elements<int>(starts), elements<int>(starts) + rows + 1, elements<int>(starts));
  return starts;
}

// Calls visit(other) for the points of a cube within `reach` of one along every axis, in order.
template <typename Visit>
void for_each_near(int side, long point, int reach, Visit visit) {
  const auto first = [&](long at) { return std::max(at - reach, 0L); };
  const auto last = [&](long at) { return std::min(at + reach, side - 1L); };
  const long z = point / side / side;
  const long y = point / side % side;
  const long x = point % side;
  for (long k = first(z); k <= last(z); ++k) {
    for (long j = first(y); j <= last(y); ++j) {
      for (long i = first(x); i <= last(x); ++i) {
        visit(static_cast<int>((k * side + j) * side + i));
      }
    }
  }
}

}  // namespace

SparseMatrix uneven_matrix(int rows) {
  const int band = std::min(rows, 20'000);
  const HostArray starts = row_starts(rows, [band](long row) {
    double normal = 0;
    for (long i = 0; i < 12; ++i) {
      normal += 0.5 * random_real(1, 12 * row + i);
    }
    return std::min(band, static_cast<int>(20 * std::exp(0.95 * normal)));
  });
  const int* start = elements<int>(starts);
  const HostArray columns = blank_input<int>(start[rows]);
  parallel_for(rows, [&](long begin, long end) {
    for (long row = begin; row < end; ++row) {
      const int left = std::clamp(static_cast<int>(row) - band / 2, 0, rows - band);
      const int gap = band / std::max(1, start[row + 1] - start[row]);
      for (int k = start[row]; k < start[row + 1]; ++k) {
        elements<int>(columns)[k] = left + (k - start[row]) * gap + random_below(gap, 2, k);
      }
    }
  });
  return {starts, columns, input<double>(start[rows], [](long k) { return random_real(3, k); })};
}

SparseMatrix grid_matrix(int side) {
  const int rows = side * side * side;
  const HostArray starts = row_starts(rows, [side](long row) {
    int count = 0;
    for_each_near(side, row, 1, [&](int) { ++count; });
    return count;
  });
  const int* start = elements<int>(starts);
  SparseMatrix matrix{starts, blank_input<int>(start[rows]), blank_input<double>(start[rows])};
  parallel_for(rows, [&](long begin, long end) {
    for (long row = begin; row < end; ++row) {
      int k = start[row];
      for_each_near(side, row, 1, [&](int other) {
        elements<int>(matrix.column)[k] = other;
        elements<double>(matrix.value)[k++] =
            other == row ? 27 : -0.9 + 0.1 * random_real(1, row + other);
      });
    }
  });
  return matrix;
}

Graph random_graph(int nodes) {
  const HostArray starts = row_starts(nodes, [](long v) { return 2 + random_below(9, 1, v); });
  const int* start = elements<int>(starts);
  const auto member = [start](long i) {
    return i % 2 == 0 ? start[i / 2] : start[i / 2 + 1] - start[i / 2];
  };
  return {input<int>(2L * nodes, member),
          input<int>(start[nodes], [nodes](long e) { return random_below(nodes, 2, e); })};
}

Liquid jittered_lattice(int side) {
  constexpr double kSpacing = 1.058;
  constexpr double kCutoff = 2.5;
  constexpr double kListRadius = 2.8;
  constexpr int kMaxNeighbours = 100;
  const int atoms = side * side * side;
  const HostArray position = input<double>(3L * atoms, [side](long i) {
    const long atom = i / 3;
    const long place = (i % 3 == 0 ? atom : i % 3 == 1 ? atom / side : atom / side / side) % side;
    return kSpacing * static_cast<double>(place) + 0.1 * random_real(1, i);
  });
  const auto is_near = [at = elements<double>(position)](long a, long b) {
    const double dx = at[3 * a] - at[3 * b];
    const double dy = at[3 * a + 1] - at[3 * b + 1];
    const double dz = at[3 * a + 2] - at[3 * b + 2];
    return a != b && dx * dx + dy * dy + dz * dz < kListRadius * kListRadius;
  };
  const HostArray lists = input<int>(long{atoms} * kMaxNeighbours, [](long) { return 0; });
  const HostArray counts = input<int>(atoms, [&](long atom) {
    int count = 0;
    for_each_near(side, atom, 2, [&](int other) {
      if (count < kMaxNeighbours && is_near(atom, other)) {
        elements<int>(lists)[atom * kMaxNeighbours + count++] = other;
      }
    });
    return count;
  });
  return {atoms, kMaxNeighbours, kCutoff, position, counts, lists};
}

}  // namespace pp::bench
