#include "compiler/idle_device.hpp"

#include <gtest/gtest.h>

#include "language/harness/oracle.hpp"
#include "support/files.hpp"

namespace pp::test {

IdleDevice::IdleDevice(const std::string& plugin, const std::string& target)
    : plugin_("PP_TEST_PLUGIN", build_dir() / "lib/perfport/plugins" / (plugin + ".so")),
      target_("PP_TEST_TARGET", target) {
  const std::string folder = build_dir() / "tests/compile-only";
  const pp_context_desc where{.struct_size = sizeof where,
                              .plugin_path = folder.c_str(),
                              .flags = PP_CONTEXT_ONLY_PLUGIN_PATH};
  EXPECT_EQ(pp_context_create(&where, &context_), PP_OK) << pp_last_error();
}

IdleDevice::~IdleDevice() {
  pp_context_release(context_);
}

std::string IdleDevice::why_unusable() const {
  pp_device* device = nullptr;
  pp_device_info info = PP_INIT(pp_device_info);
  const bool is_there = pp_context_find_device(context_, "idle:0", &device) == PP_OK &&
                        pp_device_get_info(device, &info) == PP_OK;
  return is_there ? info.no_compiler : pp_last_error();
}

void IdleDevice::make_calls(const Case& test_case) const {
  const Oracle oracle(test_case);
  for (const Call& call : test_case.calls) {
    if (call.huge || call.refusal) {
      continue;
    }
    const pp_module_desc source{
        .struct_size = sizeof source, .path = test_case.file.c_str(), .fp = call.fp};
    pp_module* module = nullptr;
    pp_function* function = nullptr;
    ASSERT_EQ(pp_module_load(context_, &source, &module), PP_OK) << pp_last_error();
    EXPECT_EQ(pp_module_get_function(module, test_case.function.c_str(), &function), PP_OK);
    const Arguments arguments(oracle.parameters(), call);
    // Nothing runs, so a loop that waits for convergence has to be stopped.
    const pp_call_desc desc{
        .struct_size = sizeof desc,
        .arguments = arguments.values.data(),
        .argument_count = arguments.values.size(),
        .device = "idle:0",
        .progress = [](void*, uint32_t, uint64_t done, uint64_t) { return int32_t{done > 100}; }};
    const pp_status status = pp_function_call(function, &desc, nullptr);
    // A function may also trip over the results that it was not given.
    EXPECT_TRUE(status == PP_OK || status == PP_ERROR_CANCELLED || status == PP_ERROR_SOURCE)
        << "line " << call.line << ": " << pp_last_error();
    pp_module_release(module);
  }
}

}  // namespace pp::test
