#include "common.hpp"

#include <perfport/base.h>

#include <algorithm>
#include <functional>
#include <random>

#include "support/devices.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace pp::conformance {

std::string kernel_source(const std::string& dialect) {
  const std::string suffix = dialect == PP_DIALECT_C        ? "c"
                             : dialect == PP_DIALECT_OPENCL ? "cl"
                                                            : "cu";
  return test::read_file(test::source_dir() / ("tests/conformance/kernels/kernels." + suffix));
}

uint32_t group_size_for(const std::string& dialect) {
  return dialect == PP_DIALECT_C ? 1 : 64;
}

Words random_words(size_t count) {
  static std::mt19937 generator;
  Words words(count);
  std::generate(words.begin(), words.end(), std::ref(generator));
  return words;
}

Bytes random_bytes(size_t count) {
  const Words words = random_words(count / sizeof(uint32_t) + 1);
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  return {bytes, bytes + count};
}

Words axpy(Words y, const Words& x, uint32_t a) {
  for (size_t i = 0; i < y.size(); ++i) {
    y[i] += a * x[i];
  }
  return y;
}

testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) == std::string::npos) {
    return testing::AssertionFailure() << "'" << part << "' is not in: " << text;
  }
  return testing::AssertionSuccess();
}

std::string device_test_name(const testing::TestParamInfo<std::string>& info) {
  return test::test_name(info.param);
}

void expect_clean_under_oclgrind() {
  if (!std::filesystem::exists(test::build_dir() / "lib/perfport/plugins/opencl.so") ||
      test::run_process({"oclgrind", "--version"}).status != 0) {
    GTEST_SKIP() << "needs the opencl plugin and Oclgrind";
  }
  const test::TempDir folder;
  const test::ScopedEnv devices("PP_TEST_DEVICES", "opencl");
  // Oclgrind preloads itself ahead of the sanitizer's runtime, and does not free all it allocates.
  const test::ScopedEnv sanitizer("ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0");
  const test::ProcessResult result =
      test::run_process({"oclgrind", "--data-races", "--check-api", "--log", folder / "log",
                         std::filesystem::read_symlink("/proc/self/exe"), "--gtest_color=no",
                         "--gtest_filter=*/opencl_0-*.Refuses*:*Unpadded*:*Large*"});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_TRUE(contains(result.out, "[       OK ]"));
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(test::read_file(folder / "log"), "");
}

}  // namespace pp::conformance
