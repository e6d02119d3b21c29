// cuda.so with drivers, cards and NVRTCs of differing ages. Each case is a process of its own, on
// the libraries of fake/.
#include "fixture.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace pp::test {
namespace {

struct Machine {
  const char* driver = "13000";
  const char* card = "90";
  const char* nvrtc = "libnvrtc.so.13";  // "": whichever is found
  const char* nvrtc_minor = "0";
  const char* init = "0";
};

// What use_card.cpp prints.
std::string use_card(const Machine& machine, const std::string& cubin = "") {
  const TempDir cache;
  const std::string inherited = std::getenv("LD_LIBRARY_PATH") != nullptr
                                    ? std::string(":") + std::getenv("LD_LIBRARY_PATH")
                                    : "";
  const ScopedEnv settings[] = {
      {"LD_LIBRARY_PATH", (build_dir() / "tests/fake-cuda").string() + inherited},
      {"PP_CACHE_DIR", cache.path()},
      {"PP_DEVICE_MASK", "opencl,hip,tbb,webgpu"},
      {"PP_NVRTC", machine.nvrtc},
      {"FAKE_CUDA_VERSION", machine.driver},
      {"FAKE_CUDA_SM", machine.card},
      {"FAKE_CUDA_INIT", machine.init},
      {"FAKE_NVRTC_MINOR", machine.nvrtc_minor}};
  const ProcessResult result = run_process({build_dir() / "tests/use-card", cubin});
  EXPECT_EQ(result.status, 0) << result;
  return result.out;
}

testing::AssertionResult says(const std::string& output, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    if (output.find(part) == std::string::npos) {
      return testing::AssertionFailure() << "no '" << part << "' in:\n" << output;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult runs(const Machine& machine, const std::string& code) {
  return says(use_card(machine), {"loaded " + code + "\nright\n"});
}

testing::AssertionResult cannot_compile(const Machine& machine, const std::string& why) {
  return says(use_card(machine), {"no compiler: " + why, "install", "failed: "});
}

TEST(CudaVersions, ACubinIsPreferred) {
  EXPECT_TRUE(runs({}, "sm_90 by 13000"));
  EXPECT_TRUE(runs({.card = "121"}, "sm_120 by 13000"));
}

TEST(CudaVersions, NvrtcMayBeNewerThanTheDriverWithinAMajorVersion) {
  EXPECT_TRUE(runs({.nvrtc_minor = "2"}, "sm_90 by 13020"));
  EXPECT_TRUE(cannot_compile({.driver = "12040"},
                             "NVRTC 13.0 makes code that a driver for CUDA 12.4 cannot load"));
}

TEST(CudaVersions, ACardNewerThanNvrtcGetsPtx) {
  EXPECT_TRUE(runs({.card = "120", .nvrtc = "libnvrtc.so.12"}, "compute_90 by 12000"));
  EXPECT_TRUE(cannot_compile({.card = "130", .nvrtc_minor = "2"},
                             "NVRTC 13.2 is older than the card, and makes PTX"));
}

TEST(CudaVersions, TheNvrtcThatSuitsIsChosen) {
  EXPECT_TRUE(runs({.nvrtc = ""}, "sm_90 by 13000"));
  EXPECT_TRUE(runs({.driver = "12040", .nvrtc = ""}, "sm_90 by 12000"));
  EXPECT_TRUE(runs({.card = "70", .nvrtc = ""}, "sm_70 by 12000"));
  EXPECT_TRUE(cannot_compile({.card = "70"}, "NVRTC 13.0 no longer compiles for sm_70"));
}

TEST(CudaVersions, ACardWithNoNvrtcRunsCubinsOfItsGeneration) {
  const Machine machine{.card = "89", .nvrtc = "/absent/libnvrtc.so"};
  EXPECT_TRUE(cannot_compile(machine, "NVRTC was not found (/absent/libnvrtc.so"));
  EXPECT_TRUE(says(use_card(machine, "sm_80"), {"sm_86 sm_80\n", "loaded sm_80 by 13000\nright"}));
  EXPECT_TRUE(says(use_card(machine, "sm_75"), {"failed: "}));
}

TEST(CudaVersions, ADriverThatCannotStartComesWithARemedy) {
  for (const auto& [code, remedy] : {std::pair{"100", "CUDA_VISIBLE_DEVICES"},
                                     {"34", "stubs"},
                                     {"803", "reboot"},
                                     {"999", "nvidia-smi"}}) {
    EXPECT_TRUE(says(use_card({.init = code}), {"fake-cuda/libcuda.so.1: CUDA error", remedy}));
  }
}

TEST(CudaTargets, AreDescribedWithNoDriverOrNvrtc) {
  pp_context* context = nullptr;
  check(pp_context_create(nullptr, &context));
  pp_device_info info = PP_INIT(pp_device_info);
  for (const char* target : {"cuda:sm_95", "cuda:sm_90a", "cuda:sm_090", "cuda:90"}) {
    EXPECT_TRUE(is_refused(pp_context_get_target(context, target, &info), "such as sm_80"));
  }
  const ScopedEnv hidden("PP_NVRTC", "/absent");
  EXPECT_OK(pp_context_get_target(context, "cuda:sm_90", &info));
  EXPECT_STREQ(info.dialect, PP_DIALECT_CUDA);
  EXPECT_STREQ(info.target, "sm_90");
  pp_context_release(context);
}

}  // namespace
}  // namespace pp::test
