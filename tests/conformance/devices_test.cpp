// `ppinfo --test` and `--bench` on this machine's devices, and how our plugins rank.

#include <set>

#include "common.hpp"
#include "common/handles.hpp"
#include "ppinfo_run.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace pp::conformance {
namespace {

// A slow machine is not a hung plugin.
constexpr const char* kNoDeadline = "--deadline=1000";

class Device : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!test::is_present(GetParam())) {
      GTEST_SKIP() << "no such device here";
    }
  }

  pp_device_info info_of(const std::string& id) const {
    pp_device* device = nullptr;
    apps::check(pp_context_find_device(context_.get(), id.c_str(), &device));
    return apps::query<pp_device_info>(pp_device_get_info, device);
  }

  apps::Context context_ = apps::create<apps::Context>(pp_context_create, nullptr);
};

INSTANTIATE_TEST_SUITE_P(, Device, testing::ValuesIn(test::devices_to_test()), device_test_name);

TEST_P(Device, Conforms) {
  const PpinfoRun run({"--test", GetParam(), kNoDeadline});
  EXPECT_EQ(run.checks("failed"), (std::map<std::string, std::string>{})) << run.err;
  EXPECT_EQ(run.status, 0);

  // Which checks may be skipped, so that none goes missing unseen.
  std::set<std::string> optional = {"table/large-offset", "table/binary-targets"};
  const pp_device_info info = info_of(GetParam());
  if (std::string_view(info.dialect) == PP_DIALECT_C) {
    optional.insert("core/refuses-too-few-arguments");
  } else if (std::string_view(info.dialect) == PP_DIALECT_OPENCL) {
    optional.insert({"table/typical-device", "table/refuses-unknown-target", "table/alignment",
                     "table/refuses-bad-source"});
  } else if (std::string_view(info.dialect) == PP_DIALECT_WGSL) {
    optional.insert({"table/typical-device", "table/refuses-unknown-target", "table/alignment",
                     "table/compiler-options", "core/native-step"});
  }
  if (!GetParam().starts_with("cuda") && !GetParam().starts_with("webgpu")) {
    optional.insert({"table/graph-order", "table/graph-update", "table/graph-outlives"});
  }
  for (const auto& [name, reason] : run.checks("skipped")) {
    EXPECT_TRUE(optional.contains(name) || reason.starts_with("the device does not list"))
        << name << ": " << reason;
  }
}

TEST_P(Device, RanksAbovePortableRoutesToTheSameHardware) {
  const pp_device_info own = info_of(GetParam());
  if (std::string_view(own.dialect) == PP_DIALECT_OPENCL || GetParam().starts_with("webgpu")) {
    GTEST_SKIP() << "only for a vendor's own route";
  }
  bool passed_own = false;
  for (const std::string& id : test::device_ids()) {
    const pp_device_info other = info_of(id);
    passed_own = passed_own || id == own.id;
    if (other.hardware == own.hardware) {
      EXPECT_TRUE(passed_own) << id;
    } else if ((std::string_view(other.dialect) == PP_DIALECT_OPENCL || id.starts_with("webgpu")) &&
               !test::is_present("cuda:1")) {
      EXPECT_STRNE(other.name, own.name) << id << " was not merged";
    }
  }
}

// ppinfo checks the results itself. The figures are not judged here.
TEST_P(Device, IsMeasured) {
  if (PP_SANITIZED) {
    GTEST_SKIP() << "slow under the sanitizers, where the skeleton is measured";
  }
  const PpinfoRun run({"--bench", GetParam()});
  ASSERT_EQ(run.status, 0) << run;
  for (const std::string name : {"bandwidth", "fp32", "launch"}) {
    EXPECT_GT(std::stod(run.at("/devices/0/measurements/" + name + "/measured")), 0);
    EXPECT_GT(std::stod(run.at("/devices/0/measurements/" + name + "/estimate")), 0);
  }
}

// The simulator finds races, bad accesses and misuse of the API.
TEST(Oclgrind, FindsNothingWrong) {
  if (!std::filesystem::exists(test::build_dir() / "lib/perfport/plugins/opencl.so") ||
      test::run_process({"oclgrind", "--version"}).status != 0) {
    GTEST_SKIP() << "needs the opencl plugin and Oclgrind";
  }
  const test::ScopedEnv others("PP_DEVICE_MASK", "cuda,hip,tbb,webgpu");
  // Oclgrind preloads itself ahead of the sanitizer's runtime, and does not free all it allocates.
  const test::ScopedEnv sanitizer("ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0");
  // It reports on stderr. A log file would keep only the last process's findings.
  const std::vector<std::string> oclgrind = {"oclgrind", "--data-races", "--check-api"};
  // These make calls that fail, or would take too long.
  const PpinfoRun run({"--test", "opencl:0", kNoDeadline, "--except=*/refuses-*",
                       "--except=*/unpadded-*", "--except=*/large-*"},
                      oclgrind);
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run.err, "");
  EXPECT_TRUE(run.at("/devices/0/name").starts_with("Oclgrind"));
  EXPECT_TRUE(run.checks("passed").contains("core/two-pass-reduction"));

  const PpinfoRun listing({}, oclgrind);
  EXPECT_EQ(listing.at("/devices/0/kind"), "other");
  EXPECT_EQ(listing.at("/devices/0/routes/0/capabilities/host_memory"), "0");
}

// Lists the devices with every OpenCL driver claiming a version.
PpinfoRun list_under_version(const std::string& version) {
  const test::TempDir cache;
  return PpinfoRun(
      {}, {"env", "PP_DEVICE_MASK=cuda,hip,tbb,webgpu", "PP_CACHE_DIR=" + cache.path().string(),
           "DRIVER_VERSION=" + version,
           "OPENCL_LAYERS=" + (test::build_dir() / "tests/libpp-version-layer.so").string()});
}

TEST(Pocl, IsLeftOutInTheReleasesThatMiscompile) {
  const auto offers_pocl = [](const PpinfoRun& run, const std::string& version) {
    return contains(run.out, "\"Portable Computing Language " + version + '"');
  };
  if (!offers_pocl(list_under_version("3.1"), "3.1")) {
    GTEST_SKIP() << "needs the opencl plugin, PoCL, and a loader that takes layers";
  }
  for (const std::string version : {"5.0", "6.0+debian", "7.1", "10.0"}) {
    const PpinfoRun run = list_under_version(version);
    EXPECT_FALSE(offers_pocl(run, version)) << run;
    // The plugin gives the reason only if it is left with no device.
    EXPECT_TRUE(contains(run.out, "miscompile some loops, and this is " + version) ||
                contains(run.out, "opencl:0"))
        << run;
  }
}

}  // namespace
}  // namespace pp::conformance
