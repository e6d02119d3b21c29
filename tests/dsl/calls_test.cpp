// The parameters of `run`, and the fields that a call refuses.
#include <sys/mman.h>

#include <cstddef>

#include "dsl/fixture.hpp"

namespace pp::test {
namespace {

constexpr const char* kText = R"(
  grid 2
  param dt : f32 = 0.1
  field u : f32
  field a : f32
  param bias : f64
  field b : f32
  u <- u[0,1] + dt * a * b + bias)";

using Extents = std::vector<int64_t>;

// A good call on a grid of 2 x 3, to be spoiled.
class Fields : public Runtime {
 protected:
  void give(size_t field, const void* data, size_t count, Extents extents) {
    values_[1 + field] = pp_host_value(PP_TYPE_F32, data, count, sizeof(float));
    extents_[1 + field] = std::move(extents);
  }

  pp_status call(const char* device = "reference", size_t size = sizeof(pp_call_desc)) {
    std::vector<pp_shape> shapes;
    for (const Extents& extents : extents_) {
      shapes.push_back({extents.data(), extents.size()});
    }
    const pp_call_desc desc = {.struct_size = size,
                               .arguments = values_.data(),
                               .argument_count = values_.size(),
                               .device = device,
                               .shapes = shapes.data()};
    return pp_function_call(find_run(load_text(kText, context_.get())), &desc, nullptr);
  }

  void SetUp() override {
    for (size_t field = 0; field < 3; field++) {
      give(field, &cells_[6 * field], 6, {2, 3});
    }
  }

  std::vector<float> cells_ = std::vector<float>(18, 1);
  std::vector<pp_value> values_ = {
      pp_signed_value(PP_TYPE_I64, 1),  {}, {}, {}, pp_floating_value(PP_TYPE_F32, 2),
      pp_floating_value(PP_TYPE_F64, 4)};
  std::vector<Extents> extents_ = std::vector<Extents>(6);
};

TEST(Parameters, AreStepsThenFieldsThenParams) {
  const Module module = load_text(kText);
  const pp_function* function = find_run(module);
  std::string listed;
  for (size_t i = 0; i < pp_function_count_parameters(function); i++) {
    const auto parameter = query<pp_parameter>(pp_function_get_parameter, function, i);
    listed += parameter.name + std::to_string(parameter.rank) +
              (parameter.is_written != 0 ? "w" : "") + (parameter.has_default != 0 ? "d " : " ");
  }
  EXPECT_EQ(listed, "steps0 u2w a2 b2 dt0d bias0 ");
  EXPECT_EQ(query<pp_parameter>(pp_function_get_parameter, function, size_t{4}).default_value.f,
            0.1F);

  pp_parameter older = {.struct_size = offsetof(pp_parameter, rank), .rank = 77};
  EXPECT_OK(pp_function_get_parameter(function, 1, &older));
  EXPECT_STREQ(older.name, "u");
  EXPECT_EQ(older.rank, 77U);
}

TEST(Parameters, AreAllThatAStencilFileHas) {
  const Module module = load_text(kText);
  pp_function* function = nullptr;
  pp_variable variable = PP_INIT(pp_variable);
  EXPECT_TRUE(fails(pp_module_find_function(module.get(), "heat", &function), PP_ERROR_NOT_FOUND,
                    "defines only 'run'"));
  EXPECT_TRUE(fails(pp_module_find_variable(module.get(), "dt", &variable), PP_ERROR_NOT_FOUND,
                    "only fields and params"));
}

TEST_F(Fields, ThatAreOnlyReadMayOverlap) {
  give(2, &cells_[7], 6, {2, 3});
  EXPECT_OK(call());
  cells_.resize(7);
  EXPECT_EQ(cells_, (std::vector<float>{7, 7, 1, 7, 7, 1, 1}));
}

TEST_F(Fields, NeedAShape) {
  EXPECT_TRUE(fails(call("reference", offsetof(pp_call_desc, shapes)), PP_ERROR_INVALID_ARGUMENT,
                    "the field 'u' has no shape"));
  extents_[2] = {};
  EXPECT_TRUE(fails(call(), PP_ERROR_INVALID_ARGUMENT, "the field 'a' has no shape"));
}

TEST_F(Fields, OfAnotherShapeAreNamedBeforeAnythingRuns) {
  for (const auto& [extents, count, message] : {
           std::tuple<Extents, size_t, const char*>{{6}, 6, "6, but the grid has 2 dimensions"},
           {{3, 2}, 6, "'b' has the shape 3x2, but 'u' has 2x3"},
           {{2, 2}, 4, "'b' has the shape 2x2, but 'u' has 2x3"},
           {{2, 3}, 5, "'b' has the shape 2x3, which takes 24 bytes, but its array has 20"},
           {{-2, -3}, 6, "'b' has a negative extent"},
       }) {
    give(2, &cells_[12], count, extents);
    EXPECT_TRUE(fails(call(), PP_ERROR_INVALID_ARGUMENT, message));
  }
  EXPECT_EQ(cells_, std::vector<float>(18, 1));
}

TEST_F(Fields, MayNotOverlapOneThatIsUpdated) {
  constexpr const char* kMessage = "the field 'a' overlaps 'u', and 'u' is updated";
  give(1, &cells_[5], 6, {2, 3});
  EXPECT_TRUE(fails(call(), PP_ERROR_INVALID_ARGUMENT, kMessage));

  start({"cpu"});
  const pp_host_span span = {cells_.data(), 24};
  pp_view view = {};
  check(pp_buffer_borrow(context_.get(), &span, 1, &view));
  const Handle<pp_buffer> lent(view.buffer);
  values_[1] = pp_buffer_value(PP_TYPE_F32, view);
  EXPECT_TRUE(fails(call(), PP_ERROR_INVALID_ARGUMENT, kMessage));

  pp_buffer* made = nullptr;
  check(pp_buffer_create(context_.get(), 48, &made));
  const Handle<pp_buffer> owned(made);
  values_[1] = pp_buffer_value(PP_TYPE_F32, {made, 0, 24});
  values_[2] = pp_buffer_value(PP_TYPE_F32, {made, 20, 24});
  EXPECT_TRUE(fails(call(), PP_ERROR_INVALID_ARGUMENT, kMessage));
  values_[2] = pp_buffer_value(PP_TYPE_F32, {made, 24, 24});
  EXPECT_OK(call());
}

TEST_F(Fields, OfAnEmptyGridTakeNoTime) {
  values_[0].as.scalar.i = INT64_MAX;
  for (size_t field = 0; field < 3; field++) {
    give(field, nullptr, 0, {INT64_MAX, 0});
  }
  EXPECT_OK(call());
}

TEST_F(Fields, WhoseSizeOverflowsAreRefused) {
  give(0, nullptr, 0, {int64_t{1} << 32, int64_t{1} << 32});
  EXPECT_TRUE(fails(call(), PP_ERROR_OUT_OF_MEMORY,
                    "'u' has the shape 4294967296x4294967296, which fits in no memory"));
}

// Addresses with no memory behind them, so that touching a field would crash.
class HugeFields : public Fields {
 protected:
  void reserve(int64_t side) {
    const size_t cells = side * side;
    size_ = 3 * cells * sizeof(float);
    start_ = mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(start_, MAP_FAILED);
    for (size_t field = 0; field < 3; field++) {
      give(field, static_cast<float*>(start_) + field * cells, cells, {side, side});
    }
  }

  void TearDown() override { munmap(start_, size_); }

 private:
  void* start_ = nullptr;
  size_t size_ = 0;
};

TEST_F(HugeFields, MustFitTheHost) {
  ASSERT_NO_FATAL_FAILURE(reserve(1 << 19));
  EXPECT_TRUE(fails(call(), PP_ERROR_OUT_OF_MEMORY,
                    "the grid of 524288x524288 does not fit: the fields 'u', 'a', 'b' and the "
                    "working arrays need 4398046511104 bytes (4.0 TiB), but the host has "));
}

TEST_F(HugeFields, MustFitThePinnedDevice) {
  ASSERT_NO_FATAL_FAILURE(reserve(9000));
  start({"gpu"});
  EXPECT_TRUE(fails(call("gpu"), PP_ERROR_OUT_OF_MEMORY,
                    "need 1296000000 bytes (1.2 GiB), but gpu:0 has 1073741824 bytes (1.0 GiB)"));
}

TEST_F(HugeFields, MustFitTheMemoryLimit) {
  ASSERT_NO_FATAL_FAILURE(reserve(256));
  start({"gpu"}, 1'000'000);
  EXPECT_TRUE(fails(call("gpu"), PP_ERROR_OUT_OF_MEMORY,
                    "need 1048576 bytes (1.0 MiB), but PP_MEMORY_LIMIT allows gpu:0 1000000"));
}

}  // namespace
}  // namespace pp::test
