// NVRTC must accept the CUDA variant of every call in the language suite.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "compiler/idle_device.hpp"
#include "support/files.hpp"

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

// Tuning's variants too. The sources are saved, and the shortest with each trait is compiled.
TEST(NvrtcStencils, CompilesEachKindOfVariantForAnH100) {
  if (const std::string why = IdleDevice("cuda", "sm_90").why_unusable(); !why.empty()) {
    GTEST_SKIP() << why;
  }
  const TempDir folder;
  {
    const TempDir empty;
    const ScopedEnv save("PP_TEST_SOURCES", folder.path());
    const ScopedEnv cache("PP_CACHE_DIR", empty.path());
    const IdleDevice device("cuda", "sm_90", PP_TUNING_AHEAD);
    Case test_case = *std::ranges::find(all_cases(), "table_of_weights", &Case::function);
    test_case.calls.back().twice = true;
    device.make_calls(test_case);
  }
  std::vector<std::string> sources;
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
    sources.push_back(read_file(file.path()));
  }
  std::ranges::sort(sources, {}, &std::string::size);
  std::set<std::string> chosen;
  for (const char* trait : {"__shfl_up_sync", "  PP_FETCH(", "extern __shared__", "\".cs\""}) {
    const auto found = std::ranges::find_if(
        sources, [&](const std::string& source) { return source.find(trait) != source.npos; });
    ASSERT_NE(found, sources.end()) << trait << " is in none of " << sources.size();
    chosen.insert(*found);
  }
  pp_context* context = nullptr;
  ASSERT_EQ(pp_context_create(nullptr, &context), PP_OK);
  for (const std::string& source : chosen) {
    const pp_program_desc desc{sizeof desc, PP_DIALECT_CUDA, source.c_str()};
    pp_program* program = nullptr;
    ASSERT_EQ(pp_program_create(context, &desc, &program), PP_OK);
    const auto drop = [](void*, const char*, size_t) {};
    EXPECT_EQ(pp_program_compile(program, "cuda:sm_90", drop, nullptr), PP_OK) << pp_last_error();
    pp_program_release(program);
  }
  pp_context_release(context);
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
