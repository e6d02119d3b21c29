// The applications of apps/examples: their physics, and their agreement with serial gcc.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <perfport/perfport.hpp>
#include <random>

#include "support/devices.hpp"
#include "support/files.hpp"

using Pic = void(int, int, int, int, int, double, double, double*, double*, double*, double*, int*,
                 int*);
using MakeMesh = void(int, int, int*, int*, int*, double*, double*, double*, double*, double*);
using Euler = int(int, int, double, int, int*, int*, int*, double*, double*, double*, const double*,
                  double*, double*, double*, double*);

extern "C" {
Pic pic;
MakeMesh make_mesh;
Euler euler;
}

namespace pp::test {
namespace {

using Reals = std::vector<double>;
using Integers = std::vector<int>;

enum Form : int { kFasterForm, kAtomics, kGather };

Reals random_reals(size_t count, double low, double high) {
  std::mt19937_64 engine(count);
  std::uniform_real_distribution<double> draw(low, high);
  Reals values(count);
  std::ranges::generate(values, [&] { return draw(engine); });
  return values;
}

Reals poison(size_t count) {
  return Reals(count, NAN);  // NOLINT(modernize-return-braced-init-list)
}

void expect_near(const Reals& actual, const Reals& expected) {
  for (size_t i = 0; i < expected.size(); i++) {
    ASSERT_NEAR(actual[i], expected[i], 1e-12) << "element " << i;
  }
}

class Application : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!is_present(GetParam())) {
      GTEST_SKIP() << "there is no " << GetParam();
    }
  }

  Module load(const char* file) const {
    return Module(context_, source_dir() / "apps/examples" / file).on(GetParam());
  }

  Context context_;
};

// These take thousands of launches of dozens of loops, so they run only where that is quick.
class Physics : public Application {};

TEST_P(Physics, TwoStreamsGrowAsTheorySaysAndKeepGausssLaw) {
  const Module module = load("pic/two_stream.c");
  const Function<void(int, int, int, double, double, int, float*)> run(module, "phase_space");
  std::vector<float> no_picture(1);
  run(32, 2, 4, 0.0, 9.0, 0, no_picture);
  EXPECT_NEAR(module.get<double>("rate_over_theory"), 1, 0.05);
  EXPECT_LT(module.get<double>("gauss_error"), 1e-12);

  // Hot particles cross every side and corner of their cells.
  run(32, 2, 4, 1.0, 1.0, 0, no_picture);
  EXPECT_LT(module.get<double>("gauss_error"), 1e-12);
}

TEST_P(Physics, TheVortexConvergesAtSecondOrderInEveryFormAndNumbering) {
  const Module module = load("mesh/vortex.c");
  const Function<int(int, int, int, int, float*)> vortex(module, "vortex");
  std::vector<float> no_picture(1);
  const auto error = [&](int n, Form form, bool is_renumbered) {
    const int used = vortex(n, static_cast<int>(form), is_renumbered ? 1 : 0, 0, no_picture);
    EXPECT_TRUE(form == kFasterForm ? used == kAtomics || used == kGather : used == form);
    EXPECT_LT(module.get<double>("drift"), 1e-14);
    return module.get<double>("density_error");
  };
  const double coarse = error(12, kGather, true);
  EXPECT_NEAR(error(12, kAtomics, true), coarse, 1e-13);
  EXPECT_NEAR(error(12, kGather, false), coarse, 1e-13);
  EXPECT_NEAR(std::log2(coarse / error(48, kFasterForm, true)) / 2, 2, 0.2);
}

// In both, the arrays that are added to outgrow a GPU's shared memory.
class Agreement : public Application {};

TEST_P(Agreement, OfParticlesAndFields) {
  constexpr int kColumns = 37;
  constexpr int kRows = 23;
  constexpr int kParticles = 3001;
  constexpr size_t kCells = size_t{kColumns} * kRows;
  Reals particles = random_reals(size_t{5} * kParticles, -1, 1);
  for (int i = 0; i < 2 * kParticles; i++) {
    particles[i] = std::abs(particles[i]) * (i < kParticles ? kColumns : kRows);
  }
  Reals fields = random_reals(6 * kCells, -1, 1);
  Reals their_particles = particles;
  Reals their_fields = fields;
  Reals spare = poison(particles.size());
  Reals moved = poison(8 * kCells);
  Integers cells(kParticles);
  Integers order(kParticles);

  Function<Pic>(load("pic/pic.c"), "pic")(kColumns, kRows, kParticles, 5, 2, 0.5, -0.01, particles,
                                          fields, spare, moved, cells, order);
  pic(kColumns, kRows, kParticles, 5, 2, 0.5, -0.01, their_particles.data(), their_fields.data(),
      spare.data(), moved.data(), cells.data(), order.data());
  expect_near(particles, their_particles);
  expect_near(fields, their_fields);
}

TEST_P(Agreement, OfBothFormsOnAMesh) {
  constexpr int kSide = 29;
  constexpr size_t kCells = size_t{2} * kSide * kSide;
  Integers edge_cells(3 * kCells);
  Integers halves(3 * kCells);
  Integers neighbours(3 * kCells);
  Reals normals(3 * kCells);
  Reals arms(6 * kCells);
  Reals weights(6 * kCells);
  Reals areas(kCells);
  Reals centres(2 * kCells);
  make_mesh(kSide, 1, edge_cells.data(), halves.data(), neighbours.data(), normals.data(),
            arms.data(), weights.data(), areas.data(), centres.data());
  Reals start = random_reals(4 * kCells, 0.9, 1.1);
  for (size_t energy = 3; energy < start.size(); energy += 4) {
    start[energy] *= 4;
  }
  const Function<Euler> ours(load("mesh/euler.c"), "euler");
  for (const int form : {kAtomics, kGather}) {
    Reals q = start;
    Reals expected = start;
    Reals midway = poison(4 * kCells);
    Reals slopes = poison(8 * kCells);
    Reals outflow = poison(4 * kCells);
    ours(int{kCells}, 3, 0.01, form, edge_cells, halves, neighbours, normals, arms, weights, areas,
         q, midway, slopes, outflow);
    euler(kCells, 3, 0.01, form, edge_cells.data(), halves.data(), neighbours.data(),
          normals.data(), arms.data(), weights.data(), areas.data(), expected.data(), midway.data(),
          slopes.data(), outflow.data());
    EXPECT_NE(expected, start);
    expect_near(q, expected);
  }
}

std::vector<std::string> quick_devices() {
  std::vector<std::string> devices = exact_devices_to_test();
  std::erase_if(devices, [](const std::string& id) { return id.starts_with("opencl"); });
  return devices;
}

std::string name_device(const testing::TestParamInfo<std::string>& info) {
  return test_name(info.param);
}

INSTANTIATE_TEST_SUITE_P(Devices, Physics, testing::ValuesIn(quick_devices()), name_device);
INSTANTIATE_TEST_SUITE_P(Devices, Agreement, testing::ValuesIn(exact_devices_to_test()),
                         name_device);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Physics);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Agreement);

}  // namespace
}  // namespace pp::test
