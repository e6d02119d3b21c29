// Plugins build alone, outside the checkout, against an install that has no plugin; and they work.
#include <gtest/gtest.h>

#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace pp::test {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// Whether the command succeeds, with `part` in its output.
testing::AssertionResult succeeds(const Words& command, const std::string& part = "") {
  const ProcessResult result = run_process(command, "/");
  if (result.status != 0 || result.out.find(part) == std::string::npos) {
    return testing::AssertionFailure() << command[0] << ", expecting '" << part << "': " << result;
  }
  return testing::AssertionSuccess();
}

class Sdk : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(PP_BINARY_DIR) || !fs::equivalent(PP_BINARY_DIR, build_dir())) {
      GTEST_SKIP() << "CMake cannot install from a build tree that was moved";
    }
    for (const char* component : {"core", "compiler", "dev", "tools"}) {
      ASSERT_TRUE(succeeds({PP_CMAKE, "--install", build_dir(), "--component", component,
                            "--prefix", folder_ / "first"}));
    }
    fs::rename(folder_ / "first", prefix_);
    ASSERT_FALSE(fs::exists(prefix_ / "lib/perfport/plugins"));
  }

  // With no build type, and so unoptimised.
  ProcessResult configure() const {
    return run_process({PP_CMAKE, "-G", "Ninja", "-S", project_, "-B", project_ / "build", "-C",
                        build_dir() / "tests/sdk/settings.cmake",
                        "-DCMAKE_PREFIX_PATH=" + prefix_.string()});
  }

  void build() const {
    const ProcessResult configured = configure();
    ASSERT_EQ(configured.status, 0) << configured;
    ASSERT_TRUE(succeeds({PP_CMAKE, "--build", project_ / "build", "--parallel", "2"}));
  }

  void expect_one_export(const std::string& name) const {
    EXPECT_EQ(run_process({"nm", "-D", "--defined-only", "-j", built_ / (name + ".so")}).out,
              "pp_plugin_entry\n");
  }

  testing::AssertionResult conforms(const std::string& device) const {
    return succeeds({prefix_ / "bin/ppinfo", "--test", device, "--deadline=1000"},
                    "ok       core/odd-and-zero-sizes");
  }

  const TempDir folder_;
  const fs::path prefix_ = folder_ / "moved prefix";
  const fs::path project_ = folder_ / "my plugin";
  const fs::path built_ = project_ / "build/lib/perfport/plugins";
  const ScopedEnv no_other_plugins_{"PP_PLUGIN_PATH", std::nullopt};
  // So that ccache sees the same paths in every run.
  const ScopedEnv relative_paths_{"CCACHE_BASEDIR", folder_.path()};
};

// As docs/plugin-sdk.md does it.
TEST_F(Sdk, TheSkeletonBecomesAPluginThatPassesAndRunsJobs) {
  for (const fs::path& file : fs::directory_iterator(prefix_ / "share/perfport/skeleton")) {
    write_file(project_ / file.filename(), read_file(file));
    ASSERT_TRUE(succeeds({"sed", "-i", "s/skeleton/mine/g", project_ / file.filename()}));
  }
  ASSERT_NO_FATAL_FAILURE(build());
  expect_one_export("mine");
  const ScopedEnv path("PP_PLUGIN_PATH", built_);
  EXPECT_TRUE(conforms("mine"));

  const fs::path examples = source_dir() / "apps/examples";
  for (const Words& job : {
           Words{examples / "heat.c", "heat", "n=67", "steps=6", "u=random:67x67", "v=zeros:67x67",
                 "--out=u=out.npy"},
           Words{examples / "histogram.c", "histogram", "n=9999", "data=random:9999",
                 "bins=zeros:256", "--out=bins=out.npy"},
       }) {
    const auto output_on = [&](const std::string& device) {
      Words command = {prefix_ / "bin/pprun", "--fp=exact", "--device", device};
      command.insert(command.end(), job.begin(), job.end());
      const TempDir outputs;
      const ProcessResult result = run_process(command, outputs.path());
      EXPECT_EQ(result.status, 0) << result;
      return read_file(outputs / "out.npy");
    };
    EXPECT_TRUE(output_on("mine") == output_on("reference")) << job[1];
  }
}

TEST_F(Sdk, APluginInPlainCNeedsNoCppCompiler) {
  fs::copy(source_dir() / "tests/sdk/plain_c", project_);
  fs::copy(source_dir() / "tests/conformance/faulty_plugin.c", project_);
  ASSERT_NO_FATAL_FAILURE(build());
  expect_one_export("plain");
  EXPECT_EQ(read_file(project_ / "build/build.ninja").find("CXX_COMPILER"), std::string::npos);
  const ScopedEnv path("PP_PLUGIN_PATH", built_);
  const ScopedEnv inner("FAULTY_INNER", build_dir() / "tests/third-party/skeleton/skeleton.so");
  EXPECT_TRUE(conforms("faulty"));
}

TEST_F(Sdk, NamesMistakesInTheCall) {
  fs::copy(source_dir() / "tests/sdk/plain_c", project_);
  const std::string lists = read_file(project_ / "CMakeLists.txt");
  for (const auto& [call, named] : {std::pair("a.c", "usage: "), {"SOURCES a.cpp", "needs CXX"}}) {
    write_file(project_ / "CMakeLists.txt", lists + "perfport_add_plugin(other " + call + ")\n");
    const ProcessResult result = configure();
    EXPECT_NE(result.status, 0);
    EXPECT_NE(result.err.find(named), std::string::npos) << result;
  }
}

struct OurPlugin {
  const char* name;
  const char* target;  // to compile for, which needs no device; null if it cannot
};

class Ours : public Sdk, public testing::WithParamInterface<OurPlugin> {};

INSTANTIATE_TEST_SUITE_P(, Ours,
                         testing::Values(OurPlugin{"cuda", "cuda:sm_90"},
                                         OurPlugin{"hip", "hip:gfx90a"}, OurPlugin{"opencl"},
                                         OurPlugin{"tbb"}, OurPlugin{"webgpu"}),
                         [](const auto& test) { return test.param.name; });

TEST_P(Ours, BuildsAloneInstallsAndWorks) {
  const std::string name = GetParam().name;
  const fs::path file = "lib/perfport/plugins/" + name + ".so";
  if (!fs::exists(build_dir() / file)) {
    GTEST_SKIP() << "left out of this build";
  }
  fs::copy(source_dir() / "plugins" / name, project_, fs::copy_options::recursive);
  ASSERT_NO_FATAL_FAILURE(build());
  expect_one_export(name);
  ASSERT_TRUE(succeeds({PP_CMAKE, "--install", project_ / "build", "--component", "plugin-" + name,
                        "--prefix", prefix_}));
  EXPECT_TRUE(succeeds({prefix_ / "bin/ppinfo"}, "moved prefix/" + file.string()));

  // It must do whatever the build's own copy can do on this machine.
  bool tried = false;
  if (succeeds({build_dir() / "bin/ppinfo", "--test", name, "--only=table/identity"})) {
    EXPECT_TRUE(conforms(name));
    tried = true;
  }
  const auto bundles = [&](const fs::path& root) {
    return succeeds({root / "bin/ppcc", source_dir() / "apps/examples/saxpy.c", "--target",
                     GetParam().target, "-o", folder_ / "saxpy.ppb"});
  };
  if (GetParam().target != nullptr) {
    const ScopedEnv cold("PP_CACHE_DIR", folder_ / "cache");
    const testing::AssertionResult result = bundles(prefix_);
    EXPECT_TRUE(result || !bundles(build_dir())) << result.message();
    tried = tried || result;
  }
  if (!tried && !HasFailure()) {
    GTEST_SKIP() << "built and loaded, but here it has neither a device nor a compiler";
  }
}

}  // namespace
}  // namespace pp::test
