#include "compiler/idle_device.hpp"

#include <gtest/gtest.h>

#include "language/running.hpp"
#include "support/files.hpp"

namespace pp::test {

IdleDevice::IdleDevice(const std::string& plugin, const std::string& target, pp_tuning tuning)
    : plugin_("PP_TEST_PLUGIN", build_dir() / "lib/perfport/plugins" / (plugin + ".so")),
      target_("PP_TEST_TARGET", target) {
  const std::string folder = build_dir() / "tests/compile-only";
  pp_context_desc where{.struct_size = sizeof where,
                        .plugin_path = folder.c_str(),
                        .flags = PP_CONTEXT_ONLY_PLUGIN_PATH};
  where.tuning = tuning;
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
    if (call.huge || call.costly || call.refusal) {
      continue;
    }
    const Module module = load(context_, test_case, call.fp);
    Call lent = call;
    lent.resident = false;
    // Nothing runs, so a loop that waits for convergence has to be stopped.
    const Outcome outcome =
        run(Entry(context_, module.get(), test_case), oracle, lent, {.id = "idle:0"}, 0,
            [](void*, uint32_t, uint64_t done, uint64_t) { return int32_t{done > 100}; });
    // A function may also trip over the results that it was not given.
    const pp_status status = outcome.status;
    EXPECT_TRUE(status == PP_OK || status == PP_ERROR_CANCELLED || status == PP_ERROR_SOURCE)
        << "line " << call.line << ": " << outcome.error;
  }
}

}  // namespace pp::test
