// The applications of apps/examples: their physics, and their agreement with serial gcc.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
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

// One particle at the centre of each cell. Two streams are electrostatic, so these check the rest.
struct Plasma {
  static constexpr int kSide = 8;
  static constexpr size_t kCells = size_t{kSide} * kSide;
  static constexpr double kStep = 0.5;
  enum Row : size_t { kMomenta = 2, kEz = 2, kB = 3, kBz = 5 };

  Plasma() {
    for (size_t cell = 0; cell < kCells; cell++) {
      particles[cell] = column_of(cell) + 0.5;
      particles[kCells + cell] = row_of(cell) + 0.5;
    }
  }

  static int column_of(size_t cell) { return static_cast<int>(cell) % kSide; }
  static int row_of(size_t cell) { return static_cast<int>(cell) / kSide; }

  void run(const Module& module, int steps, double charge) {
    Reals spare(particles.size());
    Reals moved(8 * kCells);
    Integers cells(kCells);
    Integers order(kCells);
    module.function<Pic>("pic")(kSide, kSide, kCells, steps, 20, kStep, charge, particles, fields,
                                spare, moved, cells, order);
  }

  Reals particles = Reals(5 * kCells);
  Reals fields = Reals(6 * kCells);
};

TEST_P(Physics, ParticlesGyrateAndWavesTravelAsTheorySays) {
  constexpr size_t kCells = Plasma::kCells;
  constexpr int kSteps = 40;
  constexpr double kTime = kSteps * Plasma::kStep;
  const Module module = load("pic/pic.c");

  // An electron turns anticlockwise about B, at B over its Lorentz factor.
  for (size_t axis = 0; axis < 3; axis++) {
    Plasma plasma;
    const auto momentum = [&](size_t turns) {
      return &plasma.particles[(Plasma::kMomenta + (axis + turns) % 3) * kCells];
    };
    std::fill_n(&plasma.fields[(Plasma::kB + axis) * kCells], kCells, 0.05);
    std::fill_n(momentum(1), kCells, 0.75);
    plasma.run(module, kSteps, 0);
    const double angle = 0.05 / 1.25 * kTime;
    EXPECT_NEAR(*momentum(1), 0.75 * std::cos(angle), 1e-4);
    EXPECT_NEAR(*momentum(2), 0.75 * std::sin(angle), 1e-4);
  }

  // A standing wave in each polarisation has the frequency of Yee's dispersion relation.
  const double kx = 2 * std::numbers::pi / Plasma::kSide;
  const double ky = 2 * kx;
  const double turn = 2 * std::asin(Plasma::kStep * std::hypot(std::sin(kx / 2), std::sin(ky / 2)));
  const auto wave = [&](size_t cell) {
    return std::cos(kx * Plasma::column_of(cell) + ky * Plasma::row_of(cell));
  };
  for (const size_t component : {Plasma::kEz, Plasma::kBz}) {
    Plasma plasma;
    for (size_t cell = 0; cell < kCells; cell++) {
      plasma.fields[component * kCells + cell] = wave(cell);
    }
    plasma.run(module, kSteps, 0);
    for (size_t cell = 0; cell < kCells; cell++) {
      ASSERT_NEAR(plasma.fields[component * kCells + cell], wave(cell) * std::cos(kSteps * turn),
                  1e-12);
    }
  }

  // After a quarter of the plasma's period, a drift along z has become a field.
  Plasma plasma;
  const double frequency = std::numbers::pi / 2 / kTime;
  std::fill_n(&plasma.particles[(Plasma::kMomenta + 2) * kCells], kCells, 1e-3);
  plasma.run(module, kSteps, -frequency * frequency);
  EXPECT_NEAR(plasma.fields[Plasma::kEz * kCells] / (1e-3 * frequency), 1, 0.01);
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
