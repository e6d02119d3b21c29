// compiler.h beyond what the language suite reaches.
#include <gtest/gtest.h>
#include <perfport/compiler.h>

#include <algorithm>
#include <cstddef>
#include <thread>
#include <vector>

#include "support/devices.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace pp::test {
namespace {

pp_value scalar(int64_t value, pp_type type = PP_TYPE_I32) {
  return {PP_VALUE_SCALAR, type, {.scalar = {.i = value}}};
}

template <typename T>
pp_value array(std::vector<T>& elements) {
  const pp_type type = std::is_same_v<T, float> ? PP_TYPE_F32
                       : sizeof(T) == 1         ? PP_TYPE_U8
                                                : PP_TYPE_I32;
  return {PP_VALUE_HOST, type, {.host = {elements.data(), elements.size() * sizeof(T)}}};
}

testing::AssertionResult holds(const std::string& text, const std::string& words) {
  return text.find(words) != std::string::npos ? testing::AssertionSuccess()
                                               : testing::AssertionFailure() << text;
}

class Api : public testing::Test {
 protected:
  void TearDown() override {
    pp_report_release(report_);
    pp_module_release(module_);
  }

  // The module alone keeps the context alive.
  void load(const char* only_plugins_in = nullptr) {
    const pp_context_desc where{
        .struct_size = sizeof where,
        .plugin_path = only_plugins_in,
        .flags = only_plugins_in != nullptr ? uint32_t{PP_CONTEXT_ONLY_PLUGIN_PATH} : 0};
    ASSERT_EQ(pp_context_create(&where, &context_), PP_OK);
    const std::string path = source_dir() / "tests/compiler/kernels.c";
    const pp_module_desc source{.struct_size = sizeof source, .path = path.c_str()};
    ASSERT_EQ(pp_module_load(context_, &source, &module_), PP_OK) << pp_last_error();
    pp_context_release(context_);
    ASSERT_EQ(pp_report_create(&report_), PP_OK);
  }

  pp_status call(const char* name, const std::vector<pp_value>& arguments, pp_call_desc desc = {},
                 pp_scalar* result = nullptr) {
    pp_function* function = nullptr;
    const pp_status status = pp_module_find_function(module_, name, &function);
    desc.struct_size = desc.struct_size > 0 ? desc.struct_size : sizeof desc;
    desc.arguments = arguments.data();
    desc.argument_count = arguments.size();
    return status != PP_OK ? status : pp_function_call(function, &desc, result);
  }

  std::string explanation() const {
    pp_loop_report loop = PP_INIT(pp_loop_report);
    return pp_report_get_loop(report_, 0, &loop) == PP_OK ? loop.explanation : "";
  }

  pp_context* context_ = nullptr;
  pp_module* module_ = nullptr;
  pp_report* report_ = nullptr;
};

TEST_F(Api, NamesTheArgumentAtFault) {
  load();
  std::vector<int> x(4);
  std::vector<float> floats(4);
  pp_value skewed = array(x);
  skewed.as.host = {reinterpret_cast<char*>(x.data()) + 1, 8};
  const std::pair<std::vector<pp_value>, const char*> mistakes[] = {
      {{scalar(4), scalar(1)}, "takes 3 arguments, not 2"},
      {{scalar(4), scalar(1), array(floats)}, "'x' needs i32, not f32"},
      {{scalar(4), scalar(1), scalar(1)}, "'x' needs an array"},
      {{array(x), scalar(1), array(x)}, "'n' needs a scalar"},
      {{scalar(int64_t{1} << 40), scalar(1), array(x)}, "'n' does not fit in i32"},
      {{scalar(2), scalar(1), skewed}, "'x' is not aligned"}};
  for (const auto& [arguments, words] : mistakes) {
    EXPECT_EQ(call("divide", arguments), PP_ERROR_INVALID_ARGUMENT);
    EXPECT_TRUE(holds(pp_last_error(), words));
  }
}

TEST_F(Api, RefusesToDivideByZeroBeforeRunning) {
  load();
  std::vector<int> x(4, 7);
  for (const char* device : {"auto", "reference"}) {
    EXPECT_EQ(call("divide", {scalar(4), scalar(0), array(x)}, {.device = device}),
              PP_ERROR_SOURCE);
    EXPECT_TRUE(holds(pp_last_error(), "division by zero"));
    EXPECT_EQ(x, std::vector(4, 7));
  }
}

TEST_F(Api, RefusesALoopThatStoresIntoItsOwnBound) {
  load();
  for (const char* device : {"auto", "reference"}) {
    std::vector<int> x(4, 4);
    EXPECT_EQ(call("clear", {array(x), array(x)}, {.device = device}), PP_ERROR_SOURCE);
    EXPECT_TRUE(holds(pp_last_error(), "its own bound"));
  }
}

TEST_F(Api, IgnoresFieldsPastAShorterStruct) {
  load();
  std::vector<int> x(4, 8);
  const pp_call_desc shorter{.struct_size = offsetof(pp_call_desc, device), .device = "no such"};
  ASSERT_EQ(call("divide", {scalar(4), scalar(2), array(x)}, shorter), PP_OK) << pp_last_error();
  EXPECT_EQ(x, std::vector(4, 4));
}

TEST_F(Api, WithNoPluginOnlySequentialCodeRuns) {
  const TempDir empty;
  load(empty.path().c_str());
  std::vector<int> x(5, 2);
  pp_scalar result{};
  ASSERT_EQ(call("running_total", {scalar(5), array(x)}, {.report = report_}, &result), PP_OK)
      << pp_last_error();
  EXPECT_EQ(result.i, 10);
  EXPECT_TRUE(holds(pp_report_warnings(report_), "interpreted"));
  EXPECT_EQ(call("divide", {scalar(5), scalar(2), array(x)}), PP_ERROR_NO_DEVICE);
}

TEST_F(Api, ProgressCanCancel) {
  load();
  for (const char* device : {"auto", "reference"}) {
    std::vector<int> x(4);
    uint64_t total = 0;
    const pp_call_desc desc{.device = device,
                            .progress =
                                [](void* seen, uint32_t, uint64_t, uint64_t trips) {
                                  *static_cast<uint64_t*>(seen) = trips;
                                  return 1;
                                },
                            .progress_user = &total};
    const int64_t steps = int64_t{1} << 50;
    EXPECT_EQ(call("add_steps", {scalar(4), scalar(steps, PP_TYPE_I64), array(x)}, desc),
              PP_ERROR_CANCELLED);
    EXPECT_EQ(total, steps);
  }
}

TEST_F(Api, SaysWhenOnlyLiteralsNeedDoubles) {
  const ScopedEnv cuda("PP_TEST_PLUGIN", build_dir() / "lib/perfport/plugins/cuda.so");
  const ScopedEnv target("PP_TEST_TARGET", "sm_90");
  load((build_dir() / "tests/compile-only").c_str());
  std::vector<float> x(4);
  pp_device* device = nullptr;
  if (pp_context_find_device(context_, "idle:1", &device) != PP_OK) {
    GTEST_SKIP() << pp_last_error();
  }
  EXPECT_NE(call("halve", {scalar(4), array(x)}, {.device = "idle:1"}), PP_OK);
  EXPECT_TRUE(holds(pp_last_error(), "double literals"));
}

class ApiOnDevice : public Api, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!is_present(GetParam())) {
      GTEST_SKIP() << "this machine has no " << GetParam();
    }
    load();
    desc_.device = GetParam().c_str();
  }

  pp_call_desc desc_ = {};
};

TEST_P(ApiOnDevice, ThreadsShareAFunction) {
  std::vector<std::jthread> threads;
  for (int thread = 1; thread <= 4; thread++) {
    threads.emplace_back([&, thread] {
      for (int round = 0; round < 20; round++) {
        const int n = 100 * thread + round;
        std::vector<int> x(n, thread);
        EXPECT_EQ(call("add_steps", {scalar(n), scalar(3, PP_TYPE_I64), array(x)}, desc_), PP_OK)
            << pp_last_error();
        EXPECT_EQ(x, std::vector(n, thread + 3));
      }
    });
  }
}

TEST_P(ApiOnDevice, NewSizesCompileNothing) {
  auto compiles_after = [&](int n) {
    std::vector<int> x(n, 6);
    EXPECT_EQ(call("divide", {scalar(n), scalar(3), array(x)}, desc_), PP_OK) << pp_last_error();
    EXPECT_EQ(x, std::vector(n, 2));
    pp_statistics statistics = PP_INIT(pp_statistics);
    EXPECT_EQ(pp_context_get_statistics(context_, &statistics), PP_OK);
    return statistics.compiles;
  };
  const uint64_t first = compiles_after(1);
  for (int n = 2; n < 100; n += 3) {
    EXPECT_EQ(compiles_after(n), first);
  }
}

// Large enough for a CPU to stream its stores, and for small strides to be compiled in.
TEST_P(ApiOnDevice, SpecialisedCodeIsNotReusedForOtherArguments) {
  pp_device* device = nullptr;
  ASSERT_EQ(pp_context_find_device(context_, desc_.device, &device), PP_OK);
  const int n = static_cast<int>(std::clamp<int64_t>(
                    pp_device_capability(device, PP_CAP_CACHE_BYTES), 1 << 20, 1 << 27)) +
                77;
  std::vector<uint8_t> in(size_t{3} * n);
  for (size_t i = 0; i < in.size(); i++) {
    in[i] = static_cast<uint8_t>(i * 2654435761U >> 13);
  }
  desc_.flags = PP_CALL_EXPLAIN;
  desc_.report = report_;
  // The output's offset in a cache line decides how wide a streaming store can be.
  for (const auto& [channels, offset] : {std::pair{3, 0}, {2, 16}, {3, 32}}) {
    std::vector<uint8_t> out(n + 128, 0xAB);
    const size_t start = (offset - reinterpret_cast<uintptr_t>(out.data())) % 64;
    std::vector<uint8_t> expected = out;
    for (size_t i = 0; i < static_cast<size_t>(n); i++) {
      expected[start + i] = in[i * channels];
    }
    pp_value shifted = array(out);
    shifted.as.host = {&out[start], out.size() - start};
    ASSERT_EQ(call("pick_channel", {scalar(n), scalar(channels), array(in), shifted}, desc_), PP_OK)
        << pp_last_error();
    EXPECT_TRUE(out == expected);
    EXPECT_TRUE(holds(explanation(), "channels = " + std::to_string(channels)));
  }
}

INSTANTIATE_TEST_SUITE_P(, ApiOnDevice, testing::ValuesIn(devices_to_test()),
                         [](const auto& given) { return test_name(given.param); });

}  // namespace
}  // namespace pp::test
