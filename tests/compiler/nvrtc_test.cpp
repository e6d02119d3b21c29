// NVRTC must accept the CUDA variant of every call in the language suite.
#include <gtest/gtest.h>

#include "compiler/idle_device.hpp"

namespace pp::test {
namespace {

class Nvrtc : public testing::TestWithParam<const Case*> {};

TEST_P(Nvrtc, CompilesEveryVariant) {
  const IdleDevice device("cuda", "sm_90");
  if (!device.why_unusable().empty()) {
    GTEST_SKIP() << device.why_unusable();
  }
  device.make_calls(*GetParam());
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
