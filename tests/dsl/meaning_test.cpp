// Each file against the same step in plain C++, on random fields.
#include <algorithm>
#include <cmath>
#include <random>

#include "dsl/fixture.hpp"
#include "dsl/oracle.hpp"
#include "support/devices.hpp"

namespace pp::test {
namespace {

using Step = void (*)(const World& old, World& next);
using Extents = std::vector<int64_t>;

constexpr double kReorderedTolerance = 1e-4;

// Empty, shorter than any reach, thin, and then large enough for steps to be fused.
std::vector<Extents> grids_of(size_t rank) {
  if (rank == 1) {
    return {{0}, {1}, {2}, {3}, {29}, {5003}};
  }
  if (rank == 2) {
    return {{0, 4}, {5, 0}, {1, 1}, {2, 3}, {9, 2}, {7, 11}, {53, 131}};
  }
  return {{3, 0, 3}, {1, 1, 1}, {2, 5, 1}, {3, 3, 3}, {4, 5, 7}, {13, 19, 37}};
}

void run_world(pp_function* function, const std::string& device, int64_t steps,
               const Extents& extents, World& world) {
  std::vector<pp_value> values = {pp_signed_value(PP_TYPE_I64, steps)};
  std::map<std::string, std::vector<float>> narrow;
  for (size_t i = 1; i < pp_function_count_parameters(function); i++) {
    const auto parameter = query<pp_parameter>(pp_function_get_parameter, function, i);
    if (parameter.is_array == 0) {
      values.push_back(pp_floating_value(parameter.type, parameter.default_value.f));
      continue;
    }
    std::vector<double>& cells = world.fields.at(parameter.name);
    if (parameter.type == PP_TYPE_F32) {
      narrow[parameter.name].assign(cells.begin(), cells.end());
      values.push_back(pp_host_value(PP_TYPE_F32, narrow[parameter.name].data(), cells.size(), 4));
    } else {
      values.push_back(pp_host_value(PP_TYPE_F64, cells.data(), cells.size(), 8));
    }
  }
  const std::vector<pp_shape> shapes(values.size(), {extents.data(), extents.size()});
  const pp_call_desc call = {.struct_size = sizeof call,
                             .arguments = values.data(),
                             .argument_count = values.size(),
                             .device = device.c_str(),
                             .shapes = shapes.data()};
  pp::check(pp_function_call(function, &call, nullptr));
  for (const auto& [name, cells] : narrow) {
    world.fields[name].assign(cells.begin(), cells.end());
  }
}

World random_world(const pp_function* function, const Extents& extents) {
  World world;
  std::ranges::copy(extents, world.extents.begin());
  std::mt19937 random;
  for (size_t i = 0; i < pp_function_count_parameters(function); i++) {
    const auto parameter = query<pp_parameter>(pp_function_get_parameter, function, i);
    if (parameter.is_array == 0) {
      continue;
    }
    std::vector<double>& cells = world.fields[parameter.name];
    cells.resize(world.extents[0] * world.extents[1] * world.extents[2]);
    for (double& cell : cells) {
      cell = std::uniform_real_distribution<double>(0, 0.5)(random);
      cell = parameter.type == PP_TYPE_F32 ? static_cast<float>(cell) : cell;
    }
  }
  return world;
}

testing::AssertionResult agree(const World& actual, const World& expected, double tolerance) {
  for (const auto& [name, cells] : expected.fields) {
    const std::vector<double>& found = actual.fields.at(name);
    for (size_t i = 0; i < cells.size(); i++) {
      if (!(std::abs(found[i] - cells[i]) <= tolerance)) {
        return testing::AssertionFailure()
               << name << "[" << i << "] is " << found[i] << ", not " << cells[i];
      }
    }
  }
  return testing::AssertionSuccess();
}

class Meaning : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "reference") {
      return;
    }
    if (!is_present(GetParam())) {
      GTEST_SKIP() << "no " << GetParam();
    }
    compiles_slowly_ = is_opencl_on_cpu(GetParam());
  }

  // PoCL takes over a second for each program, so it gets few files, and only their largest grid.
  enum Reach { kQuickDevices, kEveryDevice };

  void expect_exactly(const std::string& path, Step step, Reach reach = kQuickDevices) {
    if (compiles_slowly_ && reach == kQuickDevices) {
      GTEST_SKIP() << "left to devices that compile quickly";
    }
    compare(path, step, PP_FP_EXACT);
  }

  // For a step in which rounding does not grow.
  void expect_in_both_modes(const std::string& path, Step step, Reach reach = kQuickDevices) {
    expect_exactly(path, step, reach);
    if (!compiles_slowly_ && GetParam() != "reference") {
      compare(path, step, PP_FP_DEFAULT);
    }
  }

 private:
  void compare(const std::string& path, Step step, pp_fp_mode fp) {
    const Module module = load_text(read_file(path), context_.get(), {.fp = fp});
    pp_function* function = find_run(module);
    std::vector<Extents> grids =
        grids_of(query<pp_parameter>(pp_function_get_parameter, function, size_t{1}).rank);
    if (compiles_slowly_ || fp != PP_FP_EXACT) {
      grids.erase(grids.begin(), grids.end() - 1);
    }
    for (const Extents& extents : grids) {
      const bool is_brief = GetParam() == "reference" && extents == grids.back();
      const World start = random_world(function, extents);
      World expected = start;
      int64_t done = 0;
      for (const int64_t steps : is_brief ? Extents{2} : Extents{-1, 0, 1, 2, 7, 20}) {
        for (; done < steps; done++) {
          step(World(expected), expected);
        }
        World actual = start;
        run_world(function, GetParam(), steps, extents, actual);
        ASSERT_TRUE(agree(actual, expected, fp == PP_FP_EXACT ? 0 : kReorderedTolerance))
            << steps << " steps on " << testing::PrintToString(extents) << " in mode " << fp;
      }
    }
  }

  Context context_;
  bool compiles_slowly_ = false;
};

std::string example(const std::string& name) {
  return source_dir() / "apps/examples" / name;
}

float four_around(const auto& u, Cell p, int distance = 1) {
  return u(p(-distance, 0)) + u(p(distance, 0)) + u(p(0, -distance)) + u(p(0, distance));
}

float six_around(const auto& u, Cell p) {
  return four_around(u, p) + u(p(0, 0, -1)) + u(p(0, 0, 1));
}

TEST_P(Meaning, SevenPoints) {
  const Step step = [](const World& old, World& next) {
    const auto u = old.reader<float>("u");
    const auto value = [&](Cell p) { return 0.4F * u(p) + 0.1F * six_around(u, p); };
    next.update("u", value, {1, 1, 1}, {1, 1, 1});
  };
  expect_in_both_modes(case_path("seven_points"), step, kEveryDevice);
}

TEST_P(Meaning, UpdatesReadTheValuesFromBeforeTheStep) {
  expect_in_both_modes(case_path("torus_wave"), [](const World& old, World& next) {
    const auto u = old.reader<float>("u", Edge::kPeriodic);
    const auto prev = old.reader<float>("prev");
    const auto c = old.reader<float>("c");
    next.update("u", [&](Cell p) {
      return 2 * u(p) - prev(p) + 0.1F * 0.1F * c(p) * (six_around(u, p) - 6 * u(p));
    });
    next.update("prev", u);
  });
}

TEST_P(Meaning, AStageOfAMirrorFieldShiftsItsOffsets) {
  const Step step = [](const World& old, World& next) {
    const auto u = old.reader<double>("u", Edge::kMirror);
    const auto slope = [&](Cell p) { return u(p(0, 1)) - u(p(-1, 0)); };
    next.update("u", [&](Cell p) {
      return (u(p) + u(p(-4, 0)) + u(p(0, 4)) + u(p(3, -2))) / 4 +
             (slope(p(0, -3)) - slope(p(2, 1))) / 16;
    });
  };
  expect_in_both_modes(case_path("mirror_stages"), step, kEveryDevice);
}

TEST_P(Meaning, EachSideKeepsCellsAsDeepAsItsUpdateReaches) {
  expect_in_both_modes(case_path("lopsided"), [](const World& old, World& next) {
    const auto a = old.reader<float>("a");
    const auto b = old.reader<float>("b");
    const auto k = old.reader<float>("k");
    const auto inner = [&](Cell p) { return k(p) * (a(p(0, 2)) - a(p)) + b(p(1, 0)) - b(p); };
    const auto outer = [&](Cell p) { return inner(p(-1, 0)) + inner(p); };
    const auto ahead = [&](Cell p) { return a(p(2, 0)) * k(p(3, 0)); };
    const auto next_a = [&](Cell p) { return a(p) + outer(p(0, -1)) / 8 - outer(p) / 8; };
    const auto next_b = [&](Cell p) { return (b(p) + ahead(p(-1, 0))) / 2; };
    next.update("a", next_a, {1, 1}, {1, 2});
    next.update("b", next_b, {0, 0}, {2, 0});
  });
}

TEST_P(Meaning, FarOffsetsWrapAndReflectManyTimes) {
  expect_in_both_modes(case_path("far"), [](const World& old, World& next) {
    const auto p = old.reader<float>("p", Edge::kPeriodic);
    const auto m = old.reader<float>("m", Edge::kMirror);
    const auto f = old.reader<float>("f");
    const auto ring = [&](Cell x) { return p(x(-37)) + p(x(2)); };
    const auto both = [&](Cell x) { return ring(x(5)) - m(x(1)); };
    const auto next_f = [&](Cell x) { return (f(x) + m(x(-2)) + p(x(1))) / 3; };
    next.update("p", [&](Cell x) { return (ring(x(50)) + ring(x(-1)) + both(x(-2)) + f(x)) / 8; });
    next.update("m", [&](Cell x) { return (m(x(-23)) + m(x(9)) + p(x(-1000))) / 3; });
    next.update("f", next_f, {2}, {1});
  });
}

TEST_P(Meaning, NumbersTakeTheTypeOfWhatTheyMeet) {
  expect_exactly(case_path("arithmetic"), [](const World& old, World& next) {
    const auto x = old.reader<float>("x", Edge::kPeriodic);
    const auto y = old.reader<double>("y", Edge::kPeriodic);
    next.update("x", [&](Cell p) {
      const float differs = x(p) != x(p(0, -1)) ? 1 : 0;
      return x(p) < 0.2F || (x(p(0, 1)) >= 0.9F && !(y(p) > 0.5))
                 ? std::sqrt(std::abs(x(p) - 0.3F))
                 : std::min({x(p(1, 0)), 0.9F, -x(p) + 1.1F}) + 1.0F / 6 * differs -
                       x(p) / 7 / 3 * 0.1F;
    });
    next.update("y", [&](Cell p) {
      return y(p) * (x(p) > 0.5F ? 0.1 : 0.3) + x(p) * 0.1F +
             0.7 * std::max<double>(x(p), y(p(-1, 0))) - std::floor(y(p) * 3) / 10 +
             (y(p) != 0 ? 0.1F : 0);
    });
  });
}

TEST_P(Meaning, HeatExample) {
  expect_in_both_modes(example("heat.stencil"), [](const World& old, World& next) {
    const auto u = old.reader<float>("u");
    const auto value = [&](Cell p) { return u(p) + 0.2F * (four_around(u, p) - 4 * u(p)); };
    next.update("u", value, {1, 1}, {1, 1});
  });
}

TEST_P(Meaning, WaveExample) {
  expect_in_both_modes(example("wave.stencil"), [](const World& old, World& next) {
    const auto u = old.reader<float>("u", Edge::kMirror);
    const auto prev = old.reader<float>("prev");
    const auto c = old.reader<float>("c");
    next.update("u", [&](Cell p) {
      const float lap = 4.0F / 3 * four_around(u, p) - 1.0F / 12 * four_around(u, p, 2) - 5 * u(p);
      return 2 * u(p) - prev(p) + 0.25F * c(p) * c(p) * lap;
    });
    next.update("prev", u);
  });
}

TEST_P(Meaning, GrayScottExample) {
  const Step step = [](const World& old, World& next) {
    const auto u = old.reader<float>("u", Edge::kPeriodic);
    const auto v = old.reader<float>("v", Edge::kPeriodic);
    const auto eaten = [&](Cell p) { return u(p) * v(p) * v(p); };
    next.update("u", [&](Cell p) {
      return u(p) + 0.2F * (four_around(u, p) - 4 * u(p)) - eaten(p) + 0.055F * (1 - u(p));
    });
    next.update("v", [&](Cell p) {
      return v(p) + 0.1F * (four_around(v, p) - 4 * v(p)) + eaten(p) - (0.055F + 0.062F) * v(p);
    });
  };
  expect_in_both_modes(example("gray_scott.stencil"), step, kEveryDevice);
}

TEST_P(Meaning, DenoiseExample) {
  expect_in_both_modes(example("denoise.stencil"), [](const World& old, World& next) {
    const auto u = old.reader<float>("u");
    const auto flux = [&](Cell from, Cell to) {
      const float difference = u(to) - u(from);
      return difference / (1 + difference * difference / (0.05F * 0.05F));
    };
    const auto value = [&](Cell p) {
      return u(p) +
             0.2F * (flux(p, p(1, 0)) - flux(p(-1, 0), p) + flux(p, p(0, 1)) - flux(p(0, -1), p));
    };
    next.update("u", value, {1, 1}, {1, 1});
  });
}

std::vector<std::string> devices() {
  std::vector<std::string> ids = exact_devices_to_test();
  ids.emplace_back("reference");
  return ids;
}

INSTANTIATE_TEST_SUITE_P(Devices, Meaning, testing::ValuesIn(devices()),
                         [](const auto& device) { return test_name(device.param); });

}  // namespace
}  // namespace pp::test
