#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <perfport/perfport.hpp>
#include <random>

#include "support/devices.hpp"
#include "support/files.hpp"

namespace pp::test {

inline std::filesystem::path webgpu_kernels(const std::string& file) {
  return source_dir() / "tests/webgpu/kernels" / file;
}

// Each adapter, or one that is absent, so that the tests show as skipped.
inline std::vector<std::string> adapters() {
  std::vector<std::string> ids = device_ids();
  std::erase_if(ids, [](const std::string& id) { return !id.starts_with("webgpu:"); });
  return ids.empty() ? std::vector<std::string>{"webgpu:0"} : ids;
}

#define PP_ON_EACH_ADAPTER(suite)                                  \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(adapters()), \
                           [](const auto& each) { return test_name(each.param); })

class OnAdapter : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!is_present(GetParam())) {
      GTEST_SKIP() << "this machine has no " << GetParam();
    }
  }

  Device device() const { return context_.device(GetParam()); }
  bool is_software() const { return device().info().kind == PP_DEVICE_CPU; }

  static Module load(const Context& context, const char* file, pp_fp_mode fp = PP_FP_DEFAULT,
                     const std::vector<const char*>& defines = {}) {
    const std::string path = webgpu_kernels(file);
    return {context, pp_module_desc{.struct_size = sizeof(pp_module_desc),
                                    .path = path.c_str(),
                                    .defines = defines.data(),
                                    .define_count = defines.size(),
                                    .fp = fp}};
  }

  template <typename T>
  std::vector<T> random_integers(size_t count) {
    std::vector<T> values(count);
    std::ranges::generate(values, [&] { return static_cast<T>(random_()); });
    return values;
  }

  template <typename Action>
  static std::string error_of(const Action& action) {
    try {
      action();
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  }

  Context context_;
  std::mt19937_64 random_;
};

#define EXPECT_HOLDS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

}  // namespace pp::test
