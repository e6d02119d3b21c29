// NVRTC must accept the CUDA variant of every call in the language suite.
#include <gtest/gtest.h>
#include <perfport/compiler.h>

#include "language/harness/oracle.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace pp::test {
namespace {

class Nvrtc : public testing::TestWithParam<const Case*> {};

TEST_P(Nvrtc, CompilesEveryVariant) {
  const Case& test_case = *GetParam();
  const ScopedEnv cuda("PP_TEST_CUDA_PLUGIN", build_dir() / "lib/perfport/plugins/cuda.so");
  const std::string folder = build_dir() / "tests/compile-only";
  const pp_context_desc where{.struct_size = sizeof where,
                              .plugin_path = folder.c_str(),
                              .flags = PP_CONTEXT_ONLY_PLUGIN_PATH};
  pp_context* context = nullptr;
  ASSERT_EQ(pp_context_create(&where, &context), PP_OK) << pp_last_error();
  const std::unique_ptr<pp_context, decltype(&pp_context_release)> owner(context,
                                                                         pp_context_release);
  pp_device* device = nullptr;
  if (pp_context_find_device(context, "nvrtc", &device) != PP_OK) {
    GTEST_SKIP() << pp_last_error();
  }

  const Oracle oracle(test_case);
  for (const Call& call : test_case.calls) {
    if (call.huge || call.refusal) {
      continue;
    }
    const pp_module_desc source{
        .struct_size = sizeof source, .path = test_case.file.c_str(), .fp = call.fp};
    pp_module* module = nullptr;
    pp_function* function = nullptr;
    ASSERT_EQ(pp_module_load(context, &source, &module), PP_OK) << pp_last_error();
    EXPECT_EQ(pp_module_get_function(module, test_case.function.c_str(), &function), PP_OK);
    const Arguments arguments(oracle.parameters(), call);
    // Nothing runs, so a loop that waits for convergence has to be stopped.
    const pp_call_desc desc{
        .struct_size = sizeof desc,
        .arguments = arguments.values.data(),
        .argument_count = arguments.values.size(),
        .device = "nvrtc:0",
        .progress = [](void*, uint32_t, uint64_t done, uint64_t) { return int32_t{done > 100}; }};
    const pp_status status = pp_function_call(function, &desc, nullptr);
    // A function may also trip over the results that it was not given.
    EXPECT_TRUE(status == PP_OK || status == PP_ERROR_CANCELLED || status == PP_ERROR_SOURCE)
        << "line " << call.line << ": " << pp_last_error();
    pp_module_release(module);
  }
}

std::vector<const Case*> accepted_cases() {
  std::vector<const Case*> cases;
  for (const Case& test_case : all_cases()) {
    if (!test_case.calls.empty()) {
      cases.push_back(&test_case);
    }
  }
  return cases;
}

INSTANTIATE_TEST_SUITE_P(, Nvrtc, testing::ValuesIn(accepted_cases()),
                         [](const auto& given) { return given.param->name(); });

}  // namespace
}  // namespace pp::test
