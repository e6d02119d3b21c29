// Diffuses heat on the device that suits the job best, or on the one that PP_DEVICE names, and
// checks the result. The kernels are inside the program, so it needs no files.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <perfport/perfport.hpp>
#include <vector>

#include "heat.pp.h"

namespace {

constexpr int kSize = 301;
constexpr int kSteps = 4;

// Small integers, so that every device's result is exact.
std::vector<double> make_plate() {
  std::vector<double> plate(size_t{kSize} * kSize);
  for (size_t i = 0; i < plate.size(); i++) {
    plate[i] = static_cast<double>(i * i % 101);
  }
  return plate;
}

std::vector<double> heat_serially(std::vector<double> plate, int steps) {
  for (int step = 0; step < steps; step++) {
    const std::vector<double> before = plate;
    const auto u = pp::row_major(before, kSize, kSize);
    const auto v = pp::row_major(plate, kSize, kSize);
    for (int i = 1; i < kSize - 1; i++) {
      for (int j = 1; j < kSize - 1; j++) {
        v(i, j) = 0.25 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1));
      }
    }
  }
  return plate;
}

bool run() {
  const pp::Context context;
  const pp::Module kernels = heat_load(context);

  // Host arrays are lent for one call, and hold the results when it returns.
  std::vector<double> plate = make_plate();
  std::vector<double> spare = plate;
  heat(kernels, kSize, kSteps, plate, spare);

  // Buffers stay on the device from call to call.
  pp::Buffer<double> u(context, plate);
  pp::Buffer<double> v(context, plate);
  pp::Report report;
  heat(kernels.reporting(report), kSize, kSteps, u, v);
  const double sum = total(kernels, u.size(), u);
  u.read(plate);

  const std::vector<double> expected = heat_serially(make_plate(), 2 * kSteps);
  const bool is_right =
      plate == expected && sum == std::accumulate(expected.begin(), expected.end(), 0.0);
  std::printf("heat on %s: total %.3f, %s\n", report.loop(0).device, sum,
              is_right ? "as computed serially" : "WRONG");
  return is_right;
}

}  // namespace

int main() {
  try {
    return run() ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "embed: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
