// What is particular to one plugin: its file, and its compiler.
#include <csignal>

#include "common.hpp"
#include "ppinfo/conformance/data.hpp"
#include "ppinfo/conformance/loaded_plugin.hpp"
#include "ppinfo/kernels.hpp"
#include "support/devices.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace pp::conformance {
namespace {

constexpr const char* kElfMagic = "\177ELF";

std::string plugin_path(const std::string& name) {
  return test::build_dir() / "lib/perfport/plugins" / (name + ".so");
}

struct BuiltPlugin : LoadedPlugin {
  explicit BuiltPlugin(const std::string& name) : LoadedPlugin(plugin_path(name)) {}
};

template <typename Action>
std::string failure_of(const Action& action) {
  return error_of(action).what();
}

bool was_built(const std::string& plugin) {
  return std::filesystem::exists(plugin_path(plugin));
}

class PluginFile : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(, PluginFile, testing::Values("cuda", "hip", "opencl", "tbb"),
                         device_test_name);

TEST_P(PluginFile, ExportsOneSymbolAndIsNeverUnloaded) {
  if (!was_built(GetParam())) {
    GTEST_SKIP() << "left out of this build";
  }
  const std::string path = plugin_path(GetParam());
  EXPECT_EQ(test::run_process({"nm", "-D", "--defined-only", "--format=just-symbols", path}).out,
            "pp_plugin_entry\n");
  const std::string dynamic = test::run_process({"readelf", "--dynamic", path}).out;
  EXPECT_TRUE(contains(dynamic, "NODELETE"));
  for (const char* library : {"libperfport", "libcuda", "libnvrtc", "libamdhip64"}) {
    EXPECT_FALSE(contains(dynamic, library)) << library;
  }
  EXPECT_EQ(BuiltPlugin(GetParam())->name, GetParam());
}

TEST(Hip, CompilesTheKernelsOfPpinfo) {
  if (!was_built("hip")) {
    GTEST_SKIP() << "left out of this build";
  }
  const BuiltPlugin hip("hip");
  const PluginError missing = error_of([&] { hip.identity("gfx90a"); });
  if (missing.status == PP_ERROR_NOT_FOUND) {
    GTEST_SKIP() << missing.what();
  }
  for (const char* stem : {"bench", "conformance"}) {
    const std::string binary = hip.compile("gfx90a", apps::embedded_kernels(stem, PP_DIALECT_HIP));
    EXPECT_NE(binary.find("amdhsa.kernels"), std::string::npos) << stem;
  }
}

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    if (!was_built("cuda")) {
      GTEST_SKIP() << "left out of this build";
    }
  }

  static std::string compile(const std::string& target, uint32_t flags = 0) {
    return BuiltPlugin("cuda").compile(target, kernel_source(PP_DIALECT_CUDA), flags);
  }
};

TEST_F(Cuda, CompilesToCubinWithoutADevice) {
  EXPECT_TRUE(compile("sm_90").starts_with(kElfMagic));
  const std::string bench = apps::embedded_kernels("bench", PP_DIALECT_CUDA);
  EXPECT_TRUE(BuiltPlugin("cuda").compile("sm_90", bench).starts_with(kElfMagic));
  EXPECT_TRUE(contains(BuiltPlugin("cuda").identity("sm_90"), "NVRTC"));
}

TEST_F(Cuda, CompilesToPtxForACardNewerThanNvrtc) {
  const std::string ptx = compile("sm_990");
  EXPECT_TRUE(contains(ptx, ".entry axpy"));
  EXPECT_TRUE(contains(ptx, "sqrt.rn.f32"));
  EXPECT_TRUE(contains(ptx, "div.rn.f32"));
  EXPECT_FALSE(contains(ptx, ".ftz"));
  EXPECT_TRUE(contains(ptx, "fma.rn"));
  EXPECT_FALSE(contains(compile("sm_990", PP_COMPILE_NO_FUSING), "fma.rn"));
}

TEST_F(Cuda, RefusesOldAndUnknownTargets) {
  EXPECT_TRUE(contains(failure_of([] { compile("sm_20"); }), "no longer compiles for sm_20"));
  EXPECT_TRUE(contains(failure_of([] { compile("gfx90a"); }), "'gfx90a' is not a CUDA target"));
}

TEST_F(Cuda, RefusesBadSourceWithTheLog) {
  EXPECT_TRUE(contains(failure_of([] { BuiltPlugin("cuda").compile("sm_90", "no_such_type x;"); }),
                       "no_such_type"));
}

TEST_F(Cuda, SaysWhatItTriedWithoutAGpu) {
  if (test::is_present("cuda:0")) {
    GTEST_SKIP() << "there is a GPU";
  }
  EXPECT_TRUE(contains(failure_of([] { BuiltPlugin("cuda").enumerate(); }), "libcuda.so"));
}

class Tbb : public testing::Test {
 protected:
  void SetUp() override {
    if (!test::is_present("tbb:0")) {
      GTEST_SKIP() << "no such device here";
    }
  }

  static std::string compile(const std::string& source,
                             const std::vector<const char*>& options = {}) {
    const BuiltPlugin tbb("tbb");
    return tbb.compile(tbb.enumerate()[0].target, source, 0, options);
  }

  // Loads all the binaries at once, and gives what the entry `answer` of each stores.
  static std::vector<int> answers(const std::vector<std::string>& binaries) {
    const BuiltPlugin tbb("tbb");
    pp_backend_device* device = nullptr;
    pp_backend_queue* queue = nullptr;
    check(tbb->device_open(0, &device));
    const std::unique_ptr<pp_backend_device, decltype(tbb->device_close)> opened(device,
                                                                                 tbb->device_close);
    check(tbb->queue_create(device, &queue));
    const std::unique_ptr<pp_backend_queue, decltype(tbb->queue_destroy)> created(
        queue, tbb->queue_destroy);
    std::vector<int> results(binaries.size());
    std::vector<pp_backend_module*> modules(binaries.size());
    for (size_t i = 0; i < binaries.size(); ++i) {
      check(tbb->module_load(device, binaries[i].data(), binaries[i].size(), &modules[i]));
      pp_binding binding{};
      check(tbb->memory_wrap(device, &results[i], sizeof(int), &binding.memory));
      pp_dispatch dispatch = {sizeof dispatch, nullptr, {1, 1, 1}, {1, 1, 1}, &binding, 1};
      check(tbb->module_function(modules[i], "answer", &dispatch.function));
      check(tbb->dispatch(queue, &dispatch));
      tbb->memory_free(device, binding.memory);
    }
    for (pp_backend_module* module : modules) {
      tbb->module_unload(module);
    }
    return results;
  }

  static std::string answering(const std::string& value) {
    return "void answer(void* const* b) { *(int*)b[0] = " + value + "; }";
  }
};

TEST_F(Tbb, KeepsModulesApart) {
  const std::string one = compile(answering("1"));
  const std::string two = compile(answering("2"));
  EXPECT_EQ(answers({one, two, one}), (std::vector{1, 2, 1}));
  EXPECT_EQ(answers({two, one}), (std::vector{2, 1}));
}

TEST_F(Tbb, PrefersAKernelsFunctionsToTheHosts) {
  const std::string helper = "__attribute__((noinline)) int getpid(void) { return -7; }\n";
  EXPECT_EQ(answers({compile(helper + answering("getpid()"))})[0], -7);
}

TEST_F(Tbb, WorksWithGccAndClang) {
  std::vector<std::string> identities;
  for (const char* compiler : {"gcc", "clang"}) {
    if (test::run_process({compiler, "--version"}).status != 0) {
      GTEST_SKIP() << compiler << " is not installed";
    }
    const test::ScopedEnv chosen("PP_CC", compiler);
    EXPECT_TRUE(compile(kernel_source(PP_DIALECT_C)).starts_with(kElfMagic));
    EXPECT_EQ(answers({compile(answering("5"))})[0], 5);
    const BuiltPlugin tbb("tbb");
    identities.push_back(tbb.identity(tbb.enumerate()[0].target));
  }
  EXPECT_NE(identities[0], identities[1]);
}

TEST_F(Tbb, TakesPathsWithSpacesAndLeavesNoFiles) {
  const test::TempDir folder;
  const std::filesystem::path scratch = folder / "scratch $x; 'y'";
  std::filesystem::create_directory(scratch);
  test::write_file(folder / "my headers/value.h", "#define VALUE 9\n");
  test::write_file(folder / "my tools/cc", "#!/bin/sh\nexec cc \"$@\"\n");
  std::filesystem::permissions(folder / "my tools/cc", std::filesystem::perms::owner_all);
  const std::string include = "-I" + (folder / "my headers").string();
  const test::ScopedEnv temporary("TMPDIR", scratch.string());
  const test::ScopedEnv compiler("PP_CC", (folder / "my tools/cc").string());

  const std::string source = "#include <value.h>\n" + answering("VALUE");
  EXPECT_EQ(answers({compile(source, {include.c_str()})})[0], 9);
  EXPECT_TRUE(contains(failure_of([&] { compile(source); }), "value.h"));
  EXPECT_TRUE(std::filesystem::is_empty(scratch));
}

TEST_F(Tbb, CompilesInAHostThatIgnoresItsChildren) {
  const auto previous = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(failure_of([] { compile(answering("1")); }), "");
  EXPECT_TRUE(contains(failure_of([] { compile(answering("missing")); }), "missing"));
  std::signal(SIGCHLD, previous);
}

TEST_F(Tbb, RefusesAnUndefinedFunctionAtCompileTime) {
  EXPECT_TRUE(
      contains(failure_of([] { compile("int absent(void);" + answering("absent()")); }), "absent"));
}

TEST_F(Tbb, RefusesABinaryThatIsNoLibrary) {
  EXPECT_TRUE(contains(failure_of([] { answers({std::string(100, 'x')}); }), "cannot load"));
}

}  // namespace
}  // namespace pp::conformance
