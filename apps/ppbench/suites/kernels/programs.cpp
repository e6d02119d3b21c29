#include "suites/kernels/programs.hpp"

#include <array>
#include <cmath>
#include <cstdint>

#include "suites/kernels/structures.hpp"

namespace pp::bench {
namespace {

// One extent of an array of that rank, when the array is halved `shrink` times.
int extent(int full, int rank, int shrink, int least = 7) {
  return std::max(least, static_cast<int>(full * std::exp2(-1.0 * shrink / rank)));
}

long area(int rows, int columns) {
  return static_cast<long>(rows) * columns;
}

template <typename T>
HostArray uniform(long count, std::uint64_t seed, double low = -1, double high = 1) {
  return input<T>(count,
                  [=](long i) { return low + (high - low) * 0.5 * (1 + random_real(seed, i)); });
}

Problem gemm(int shrink) {
  const int ni = extent(2000, 2, shrink);
  const int nj = extent(2300, 2, shrink);
  const int nk = extent(2600, 2, shrink);
  return Problem(ni, nj, nk, 1.5, 0.8, updated(uniform<double>(area(ni, nj), 1)),
                 uniform<double>(area(ni, nk), 2), uniform<double>(area(nk, nj), 3));
}

Problem syrk(int shrink) {
  const int n = extent(2000, 2, shrink);
  const int m = extent(1600, 2, shrink);
  return Problem(n, m, 1.5, 0.8, updated(uniform<double>(area(n, n), 1)),
                 uniform<double>(area(n, m), 2));
}

Problem covariance(int shrink) {
  const int m = extent(1800, 2, shrink);
  const int n = extent(2000, 2, shrink);
  return Problem(m, n, updated(uniform<double>(area(n, m), 1, 0, 1)), output<double>(area(m, m)),
                 output<double>(m));
}

Problem sgemm(int shrink) {
  const int n = extent(4096, 2, shrink);
  return Problem(n, uniform<float>(area(n, n), 1), uniform<float>(area(n, n), 2),
                 output<float>(area(n, n)));
}

Problem atax(int shrink) {
  const int m = extent(7200, 2, shrink);
  const int n = extent(8800, 2, shrink);
  return Problem(m, n, uniform<double>(area(m, n), 1), uniform<double>(n, 2), output<double>(n),
                 output<double>(m));
}

Problem transpose(int shrink) {
  const int n = extent(8000, 2, shrink);
  return Problem(n, n, uniform<float>(area(n, n), 1), output<float>(area(n, n)));
}

Problem conv2d(int shrink) {
  const int n = extent(8192, 2, shrink);
  return Problem(n, n, uniform<float>(area(n, n), 1), uniform<float>(25, 2),
                 updated(uniform<float>(area(n, n), 3)));
}

Problem fdtd(int shrink) {
  constexpr int kSteps = 20;
  const int nx = extent(2000, 2, shrink);
  const int ny = extent(2600, 2, shrink);
  const auto field = [&](int seed) { return updated(uniform<double>(area(nx, ny), seed)); };
  return Problem(kSteps, nx, ny, field(1), field(2), field(3), uniform<double>(kSteps, 4));
}

Problem nbody(int shrink) {
  const int n = extent(32768, 2, shrink);
  const HostArray bodies = input<float>(4L * n, [n](long i) {
    return i % 4 == 3 ? (1.5 + random_real(1, i)) / n : random_real(1, i);
  });
  // So slow that the step's own effect is most of the result.
  return Problem(n, 0.01F, updated(bodies), updated(uniform<float>(3L * n, 2, -0.01, 0.01)));
}

Problem black_scholes(int shrink) {
  const int n = extent(16'000'000, 1, shrink);
  return Problem(n, 0.02F, 0.3F, uniform<float>(n, 1, 5, 30), uniform<float>(n, 2, 1, 100),
                 uniform<float>(n, 3, 0.25, 10), output<float>(n), output<float>(n));
}

// The clusters are well apart and each starts with a centre, so rounding moves no point.
Problem kmeans(int shrink) {
  constexpr int kFeatures = 16;
  constexpr int kClusters = 20;
  const int n = extent(2'000'000, 1, shrink, kClusters);
  const HostArray points = input<float>(area(n, kFeatures), [](long i) {
    const long point = i / kFeatures;
    const long cluster = point < kClusters ? point : random_below(kClusters, 1, point);
    return random_real(2, cluster * kFeatures + i % kFeatures) + 0.2 * random_real(3, i);
  });
  return Problem(n, 5, points, output<float>(area(kClusters, kFeatures)), output<int>(n));
}

Problem spmv(int shrink) {
  const int n = extent(1'000'000, 1, shrink);
  const SparseMatrix matrix = uneven_matrix(n);
  return Problem(n, matrix.row_start, matrix.column, matrix.value, uniform<double>(n, 9),
                 output<double>(n));
}

Problem bfs(int shrink) {
  const int n = extent(4'000'000, 1, shrink);
  const Graph graph = random_graph(n);
  const HostArray flags = scratch<std::uint8_t>(n);
  return Problem(n, graph.nodes, graph.edges, flags, flags, flags, output<int>(n));
}

// Middle greys are the most common, as in a photograph.
Problem histogram(int shrink) {
  const int n = extent(1 << 28, 1, shrink);
  const HostArray pixels = input<std::uint8_t>(n, [](long i) {
    const std::uint64_t bits = random_bits(1, i);
    return ((bits & 255) + (bits >> 56)) / 2;
  });
  return Problem(n, pixels, output<int>(256));
}

Problem floyd_warshall(int shrink) {
  const int n = extent(2000, 2, shrink);
  return Problem(n, uniform<int>(area(n, n), 1, 1, 1000), output<int>(area(n, n)));
}

Problem lbm(int shrink) {
  const int n = extent(2048, 2, shrink);
  const long cells = area(n, n);
  const HostArray solid =
      input<std::uint8_t>(cells, [](long i) { return random_below(50, 1, i / 8) == 0; });
  const HostArray near_rest = input<float>(9 * cells, [cells](long i) {
    const double weight = i < cells ? 4.0 / 9 : i < 5 * cells ? 1.0 / 9 : 1.0 / 36;
    return weight * (1 + 0.1 * random_real(2, i));
  });
  return Problem(10, n, n, 1.2F, solid, updated(near_rest), scratch<float>(9 * cells));
}

Problem cg(int shrink) {
  const int side = extent(100, 3, shrink);
  const int n = side * side * side;
  const SparseMatrix matrix = grid_matrix(side);
  const HostArray vector = scratch<double>(n);
  return Problem(n, 10, 1e-12, matrix.row_start, matrix.column, matrix.value, uniform<double>(n, 1),
                 output<double>(n), vector, vector, vector);
}

Problem hydro(int shrink) {
  const int n = extent(2560, 2, shrink);
  const long cells = area(n + 2, n + 2);
  const long nodes = area(n + 1, n + 1);
  // The step leaves these fields' halos as they are.
  const HostArray with_halo = updated(uniform<double>(cells, 5, 0, 0.1));
  return Problem(n, n, 0.01, uniform<double>(cells, 1, 0.5, 1.5), uniform<double>(cells, 2, 1, 2),
                 uniform<double>(nodes, 3, -0.2, 0.2), uniform<double>(nodes, 4, -0.2, 0.2),
                 output<double>(cells), output<double>(cells), with_halo, with_halo, with_halo,
                 output<double>(nodes), output<double>(nodes));
}

Problem hotspot(int shrink) {
  const int n = extent(4096, 2, shrink);
  return Problem(20, n, n, 0.1F, 1.0F, 1.25F, 50.0F, uniform<float>(area(n, n), 1, 0, 2),
                 updated(uniform<float>(area(n, n), 2, 60, 100)), scratch<float>(area(n, n)));
}

Problem srad(int shrink) {
  const int n = extent(4096, 2, shrink);
  const HostArray field = scratch<float>(area(n, n));
  return Problem(4, n, n, 0.5F, uniform<float>(area(n, n), 1, 0, 1), output<float>(area(n, n)),
                 field, field, field, field, field);
}

Problem pathfinder(int shrink) {
  constexpr int kRows = 100;
  const int columns = extent(1'000'000, 1, shrink);
  return Problem(kRows, columns, uniform<int>(area(kRows, columns), 1, 0, 10), output<int>(columns),
                 output<int>(columns));
}

Problem jacobi3d(int shrink) {
  const int n = extent(320, 3, shrink);
  const long cells = n * area(n, n);
  const HostArray u = updated(uniform<double>(cells, 2));
  return Problem(4, n, 1.0 / n, uniform<double>(cells, 1), u, u);
}

Problem lennard_jones(int shrink) {
  const Liquid liquid = jittered_lattice(extent(80, 3, shrink));
  return Problem(liquid.atoms, liquid.max_neighbours, liquid.cutoff, liquid.position,
                 liquid.neighbour_count, liquid.neighbours, output<double>(3L * liquid.atoms),
                 output<double>(1));
}

Problem mandelbrot(int shrink) {
  const int width = extent(3000, 2, shrink);
  const int height = extent(2400, 2, shrink);
  Problem problem(width, height, 256, -2.1, -1.2, 3.0 / width, output<int>(area(width, height)));
  problem.chaotic_share = 1e-4;
  return problem;
}

using enum Program::Kind;

constexpr auto kPrograms = std::to_array<Program>({{"gemm", gemm, Contraction},
                                                   {"syrk", syrk, Contraction},
                                                   {"covariance", covariance, Contraction},
                                                   {"atax", atax, Reordered},
                                                   {"transpose", transpose},
                                                   {"conv2d", conv2d},
                                                   {"fdtd", fdtd},
                                                   {"nbody", nbody},
                                                   {"black_scholes", black_scholes},
                                                   {"kmeans", kmeans},
                                                   {"spmv", spmv, Reordered},
                                                   {"bfs", bfs},
                                                   {"histogram", histogram},
                                                   {"floyd_warshall", floyd_warshall},
                                                   {"lbm", lbm},
                                                   {"cg", cg, Reordered},
                                                   {"hydro", hydro},
                                                   {"hotspot", hotspot},
                                                   {"srad", srad},
                                                   {"pathfinder", pathfinder},
                                                   {"jacobi3d", jacobi3d},
                                                   {"lennard_jones", lennard_jones, Reordered},
                                                   {"mandelbrot", mandelbrot},
                                                   {"sgemm", sgemm, MatrixProduct}});

}  // namespace

std::span<const Program> all_programs() {
  return kPrograms;
}

}  // namespace pp::bench
