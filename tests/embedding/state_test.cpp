// Modules with variables, structs, output and several files, through the wrapper.
#include <perfport/perfport.hpp>
#include <thread>

#include "expect.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

namespace pp::test {
namespace {

using Ints = std::vector<int>;

constexpr int kSize = 4500;
constexpr int kRow = 5000;

struct Body {
  double position[2];
  char kind;
};

Module load(const Context& context) {
  const std::string path = source_dir() / "tests/embedding/kernels/state.c";
  const pp_source more{"more.c", "int size = 4500; const int weights[4] = {1, 2, 3, 4};", 0};
  pp_module_desc desc = PP_INIT(pp_module_desc);
  desc.path = path.c_str();
  desc.more_sources = &more;
  desc.more_source_count = 1;
  return {context, desc};
}

Ints after_steps(int steps) {
  Ints cells(kSize);
  for (int i = 0; i < kSize; i++) {
    cells[i] = steps * (i % 4 + 1);
  }
  return cells;
}

class State : public testing::Test {
 protected:
  void run(const char* name, const std::string& device = "reference") const {
    module_.on(device).function<void()>(name)();
  }

  Context context_;
  Module module_ = load(context_);
};

TEST_F(State, VariablesAreDescribedSetAndReset) {
  const pp_variable grid = module_.variable("grid");
  EXPECT_EQ(grid.kind, PP_VARIABLE_ARRAY);
  EXPECT_EQ(std::vector(grid.extents, grid.extents + grid.rank), (std::vector<int64_t>{2, kRow}));
  EXPECT_EQ(module_.variable("cells").kind, PP_VARIABLE_POINTER);
  EXPECT_EQ(module_.read<int>("weights"), (Ints{1, 2, 3, 4}));

  const auto count = module_.function<int()>("count");
  ASSERT_EQ(pp_function_count_variables(count.get()), 1);
  EXPECT_STREQ(query<pp_variable>(pp_function_get_variable, count.get(), 0).name, "steps");
  EXPECT_EQ(count(), 4);
  module_.set<int>("steps", 10);
  EXPECT_EQ(count(), 11);
  module_.reset("steps");
  EXPECT_EQ(module_.get<int>("steps"), 3);

  Ints few(3);
  EXPECT_TRUE(throws(PP_ERROR_NOT_FOUND, "nonesuch", [&] { module_.reset("nonesuch"); }));
  EXPECT_TRUE(refuses("needs i32", [&] { module_.set<float>("steps", 1); }));
  EXPECT_TRUE(refuses("another type", [&] { module_.get<double>("steps"); }));
  EXPECT_TRUE(refuses("40000 bytes", [&] { module_.bind<int>("grid", few); }));
  EXPECT_TRUE(refuses("const", [&] { module_.bind<int>("weights", few); }));
}

TEST_F(State, AnExternMustBeSet) {
  const auto amplify = module_.function<float(float)>("amplify");
  EXPECT_TRUE(throws(PP_ERROR_SOURCE, "'gain' is 'extern'", [&] { amplify(2); }));
  module_.set<float>("gain", 1.5);
  EXPECT_EQ(amplify(2), 3);
  module_.reset("gain");
  EXPECT_TRUE(throws(PP_ERROR_SOURCE, "'gain' is 'extern'", [&] { amplify(2); }));
}

TEST_F(State, ArraysStayOnTheDeviceBetweenCalls) {
  int steps = 0;
  run("create");
  for (const std::string& device : device_ids()) {
    if (!is_selected(device)) {
      continue;
    }
    run("step", device);
    const uint64_t moved = context_.statistics().bytes_moved;
    run("step", device);
    EXPECT_EQ(context_.statistics().bytes_moved, moved) << device;
    run("step");
    EXPECT_EQ(module_.read<int>("cells"), after_steps(steps += 3)) << device;
  }
  run("destroy");
  EXPECT_TRUE(throws(PP_ERROR_SOURCE, "freed", [&] { run("step"); }));
  EXPECT_TRUE(throws(PP_ERROR_SOURCE, "freed twice", [&] { run("destroy"); }));
  module_.reset("cells");
  EXPECT_TRUE(throws(PP_ERROR_SOURCE, "null", [&] { run("step"); }));
}

TEST_F(State, PointersFollowTheApplicationsMemory) {
  Ints cells(kSize, -1);
  Ints grid(size_t{2} * kRow);
  module_.function<void(int*)>("remember")(cells);
  run("step");
  module_.bind<int>("grid", grid);
  run("step", "auto");
  EXPECT_EQ(cells, after_steps(1));
  EXPECT_EQ(Ints(&grid[kRow], &grid[kRow + kSize]), cells);
  EXPECT_TRUE(throws(PP_ERROR_SOURCE, "cannot be freed", [&] { run("destroy"); }));
}

TEST_F(State, AKeptPointerDoesNotProlongALoan) {
  Ints cells(kSize, -1);
  lend(
      context_,
      [&](Slice<int> lent) {
        module_.function<void(int*)>("remember")(lent);
        run("step", "auto");
      },
      cells);
  EXPECT_EQ(cells, after_steps(1));
  run("step", "auto");
  EXPECT_EQ(cells, after_steps(2));
}

TEST_F(State, AFailedCallPrintsButKeepsNoScalar) {
  std::string printed[3];
  bool was_refused = false;
  const auto collect = [&](int stream, std::string_view text) {
    printed[stream] += text;
    was_refused = refuses("callback", [&] { module_.get<int>("steps"); });
  };
  EXPECT_TRUE(throws(PP_ERROR_SOURCE, "called 'abort'",
                     [&] { module_.printing(collect).function<void()>("fail")(); }));
  EXPECT_EQ(printed[1], "99 steps\n");
  EXPECT_EQ(printed[2], "giving up");
  EXPECT_TRUE(was_refused);
  EXPECT_EQ(module_.get<int>("steps"), 3);
}

TEST_F(State, CallsTakeTurns) {
  const auto count = module_.on("reference").function<int()>("count");
  const auto count_often = [&] {
    for (int i = 0; i < 500; i++) {
      count();
    }
  };
  std::thread other(count_often);
  count_often();
  other.join();
  EXPECT_EQ(module_.get<int>("steps"), 1003);
}

TEST_F(State, ALoopRefusesAMisalignedView) {
  const auto clear = module_.function<void(int, uint8_t*, int)>("clear_words");
  std::vector<uint8_t> bytes(9, 7);
  EXPECT_TRUE(throws(PP_ERROR_SOURCE, "not aligned to 4", [&] { clear(1, bytes, 2); }));
  EXPECT_TRUE(throws(PP_ERROR_SOURCE, "too short", [&] { clear(2, bytes, 4); }));
  clear(1, bytes, 4);
  EXPECT_EQ(bytes, (std::vector<uint8_t>{7, 7, 7, 7, 0, 0, 0, 0, 7}));
}

TEST_F(State, StructsAreLaidOutAsTheCallersAre) {
  const auto drift = module_.function<void(int, Body*, Body)>("drift");
  const pp_record* record = query<pp_parameter>(pp_function_get_parameter, drift.get(), 1).record;
  const auto kind = query<pp_member>(pp_record_get_member, record, 1);
  EXPECT_STREQ(kind.name, "kind");
  EXPECT_EQ(kind.offset, offsetof(Body, kind));

  std::vector<Body> bodies = {{{1, 2}, 3}, {{4, 5}, 6}};
  drift(2, bodies, Body{{10, 0}, 0});
  EXPECT_EQ(bodies[0].position[1], 32);
  EXPECT_EQ(bodies[1].position[1], 65);

  struct Other {
    double x;
  };
  std::vector<Other> others(6);
  EXPECT_TRUE(refuses("24 bytes", [&] {
    module_.function<void(int, Other*, Body)>("drift")(2, others, bodies[0]);
  }));
}

}  // namespace
}  // namespace pp::test
