// The plugin as a guest in a process.
#include "support/process.hpp"

#include <regex>

#include "support/environment.hpp"
#include "webgpu/fixture.hpp"

namespace pp::test {
namespace {

class Guest : public OnAdapter {
 protected:
  static ProcessResult pprun(const std::string& device, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {build_dir() / "bin/pprun", "--device", device, "--verify"});
    return run_process(arguments);
  }

  TempDir cache_;
  ScopedEnv fresh_{"PP_CACHE_DIR", cache_.path()};
};

TEST_P(Guest, PrintsNothingWithoutARuntimeFolder) {
  const ScopedEnv none("XDG_RUNTIME_DIR", std::nullopt);
  const ProcessResult result =
      run_process({build_dir() / "bin/pprun", webgpu_kernels("loops.c"), "increment", "n=9",
                   "x=zeros:9", "--device", GetParam()});
  EXPECT_EQ(result.status, 0) << result;
  const std::regex progress(R"(pprun: \[\d+ s\] running \w+\n)");  // on a busy machine
  EXPECT_EQ(std::regex_replace(result.err, progress, ""), "");
}

TEST_P(Guest, SaysWhatToInstallWithoutADriver) {
  const ScopedEnv none("VK_DRIVER_FILES", "/nonexistent.json");
  const ScopedEnv older("VK_ICD_FILENAMES", "/nonexistent.json");
  const ProcessResult result =
      pprun("webgpu", {webgpu_kernels("loops.c"), "increment", "n=9", "x=zeros:9"});
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_HOLDS(result.err, "no Vulkan device");
}

TEST_P(Guest, LoadsNoLibraryOfCondas) {
  const std::filesystem::path own = std::filesystem::canonical(build_dir() / "lib/perfport");
  const ProcessResult result = run_process({"ldd", own / "plugins/webgpu.so"});
  EXPECT_HOLDS(result.out, (own / "plugins/../libwgpu_native.so").string());
  for (size_t at = 0; (at = result.out.find("=> ", at)) != std::string::npos; at++) {
    const std::filesystem::path library =
        result.out.substr(at + 3, result.out.find(" (", at) - at - 3);
    EXPECT_FALSE(exists(library.parent_path() / "../conda-meta")) << library;
  }
}

// It has neither doubles nor 64-bit integers, as many phones have not.
TEST_P(Guest, SwiftShaderPassesToo) {
  const char* const manifest = "/usr/lib/chromium/vk_swiftshader_icd.json";
  if (!std::filesystem::exists(manifest)) {
    GTEST_SKIP() << "install chromium-common for SwiftShader";
  }
  const ScopedEnv driver("VK_DRIVER_FILES", manifest);
  const ScopedEnv older("VK_ICD_FILENAMES", manifest);
  const ProcessResult conformance = run_process({build_dir() / "bin/ppinfo", "--test", "webgpu"});
  EXPECT_EQ(conformance.status, 0) << conformance;
  const ProcessResult own = run_process(
      {build_dir() / "tests/webgpu-tests", "--gtest_filter=Loops*:Dispatch*:*Wide*:-*Larger*"});
  EXPECT_EQ(own.status, 0) << own;
  EXPECT_HOLDS(own.out, "[       OK ] Arithmetic.WideIntegersAreExact");
  const ProcessResult doubles = pprun(
      "webgpu", {source_dir() / "apps/examples/dot.c", "dot", "n=9", "x=random:9", "y=random:9"});
  EXPECT_HOLDS(doubles.err, "fp64");
}

PP_ON_EACH_ADAPTER(Guest);

}  // namespace
}  // namespace pp::test
