// A bundle fuses time steps with no compiler, whatever the grid's size and alignment.
#include "bundle/fixture.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

extern "C" void smooth(int n, int m, int steps, float* u, float* v);

namespace pp::test {
namespace {

constexpr int kRows = 40;

struct Trial {
  int columns;
  int skew;  // elements before the grid
  int steps;

  std::vector<float> make_grid() const {
    const std::vector<int> numbers = random_numbers(std::size_t{kRows} * columns + skew);
    return {numbers.begin(), numbers.end()};
  }

  pp_value value_of(std::vector<float>& grid) const {
    return {
        PP_VALUE_HOST, PP_TYPE_F32, {.host = {&grid[skew], (grid.size() - skew) * sizeof(float)}}};
  }
};

constexpr Trial kTrials[] = {{64, 0, 8}, {61, 0, 7}, {64, 1, 6}, {45, 3, 5}};

class BundledSteps : public testing::Test {
 protected:
  void SetUp() override {
    if (!is_present("tbb:0")) {
      GTEST_SKIP() << "this build has no tbb plugin";
    }
  }

  ModuleHandle load_bundled(const char* path, const std::string& text) const {
    const ModuleHandle source = load(make_context(Compilers::kPresent), text, {.path = path});
    return load(context_, make_bundle(source, {baseline_target()}));
  }

  void expect_fused(const Caller& caller) const {
    EXPECT_TRUE(has(caller.explanations, "time steps fused into"));
    EXPECT_TRUE(has(caller.explanations, "compiled ahead of time"));
    EXPECT_EQ(count_compiles(context_), 0U);
  }

  ContextHandle context_ = make_context(Compilers::kHidden);
};

TEST_F(BundledSteps, OfC) {
  const ModuleHandle module =
      load_bundled("steps.c", read_file(source_dir() / "tests/bundle/steps.c"));
  for (const Trial& trial : kTrials) {
    std::vector<float> u = trial.make_grid();
    std::vector<float> v(u.rbegin(), u.rend());
    std::vector<float> serial_u = u;
    std::vector<float> serial_v = v;
    Caller caller{module.get(), "tbb"};
    caller.call("smooth", {scalar(PP_TYPE_I32, kRows), scalar(PP_TYPE_I32, trial.columns),
                           scalar(PP_TYPE_I32, trial.steps), trial.value_of(u), trial.value_of(v)});
    smooth(kRows, trial.columns, trial.steps, &serial_u[trial.skew], &serial_v[trial.skew]);
    EXPECT_TRUE(u == serial_u && v == serial_v) << trial.columns << " columns";
    expect_fused(caller);
  }
}

TEST_F(BundledSteps, OfAStencilFile) {
  const ModuleHandle module = load_bundled(
      "steps.stencil", "grid 2\nfield u : f32\nu <- u[-1,0] - u[1,0] + u[0,-1] - u[0,1]\n");
  for (const Trial& trial : kTrials) {
    std::vector<float> u = trial.make_grid();
    std::vector<float> even = u;
    std::vector<float> odd = u;
    const std::int64_t extents[] = {kRows, trial.columns};
    const pp_shape shapes[] = {{}, {extents, 2}};
    Caller caller{module.get(), "tbb"};
    caller.call("run", {scalar(PP_TYPE_I64, trial.steps), trial.value_of(u)}, shapes);
    smooth(kRows, trial.columns, trial.steps, &even[trial.skew], &odd[trial.skew]);
    EXPECT_TRUE(u == (trial.steps % 2 == 0 ? even : odd)) << trial.columns << " columns";
    expect_fused(caller);
  }
}

}  // namespace
}  // namespace pp::test
