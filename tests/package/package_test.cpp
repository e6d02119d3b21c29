// The build tree and an install both work when moved, and other programs build against the install.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/loopback.hpp"
#include "support/process.hpp"

namespace pp::test {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

testing::AssertionResult succeeds(const std::vector<std::string>& command) {
  const ProcessResult result = run_process(command);
  return result.status == 0 ? testing::AssertionSuccess() : testing::AssertionFailure() << result;
}

Names file_names(const fs::path& folder) {
  Names names;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    names.insert(file.filename());
  }
  return names;
}

// The loader reads an empty or relative element as the current directory.
void expect_anchored_search_path(const fs::path& file) {
  const ProcessResult dump = run_process({"objdump", "--private-headers", file});
  ASSERT_EQ(dump.status, 0) << dump;
  std::istringstream lines(dump.out);
  for (std::string tag, value; lines >> tag && std::getline(lines, value);) {
    if (tag != "RUNPATH" && tag != "RPATH") {
      continue;
    }
    std::istringstream elements(value + ':');
    elements >> std::ws;
    for (std::string element; std::getline(elements, element, ':');) {
      ASSERT_TRUE(element.starts_with("$ORIGIN") || element.starts_with('/')) << file << value;
    }
  }
}

TEST(BuildTree, LoadsNothingFromTheCurrentDirectory) {
  for (const char* folder : {"bin", "examples", "lib", "lib/perfport", "lib/perfport/plugins"}) {
    for (const fs::path& file : fs::directory_iterator(build_dir() / folder)) {
      if (fs::is_regular_file(file)) {
        expect_anchored_search_path(file);
      }
    }
  }
}

TEST(BuildTree, ProgramsRunFromAMovedCopy) {
  const TempDir moved;
  for (const char* folder : {"bin", "examples", "lib"}) {
    fs::copy(build_dir() / folder, moved / folder,
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  EXPECT_TRUE(succeeds({moved / "examples/embed"}));
  EXPECT_TRUE(succeeds({moved / "bin/ppbench", "--list"}));
  const ProcessResult libraries = run_process({"ldd", moved / "examples/embed"});
  EXPECT_NE(libraries.out.find(moved.path()), std::string::npos) << libraries;
}

// An install that was then moved, to a path with a space.
class Installed : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(PP_BINARY_DIR) || !fs::equivalent(PP_BINARY_DIR, build_dir())) {
      GTEST_SKIP() << "CMake cannot install from a build tree that was moved";
    }
    ASSERT_TRUE(succeeds({PP_CMAKE, "--install", build_dir(), "--prefix", folder_ / "first"}));
    fs::rename(folder_ / "first", prefix_);
  }

  const TempDir folder_;
  const fs::path prefix_ = folder_ / "moved prefix";
};

TEST_F(Installed, MirrorsTheBuildTree) {
  for (const char* folder : {"bin", "lib/perfport", "lib/perfport/plugins"}) {
    EXPECT_EQ(file_names(prefix_ / folder), file_names(build_dir() / folder));
  }
}

TEST_F(Installed, EveryFileIsInAPackage) {
  Names components = {"core", "compiler", "dev", "tools", "mpi", "mpi-dev", "mpi-tools"};
  for (const fs::path& plugin : fs::directory_iterator(prefix_ / "lib/perfport/plugins")) {
    components.insert("plugin-" + plugin.stem().string());
  }
  const fs::path packaged = folder_ / "packaged";
  for (const std::string& component : components) {
    ASSERT_TRUE(succeeds(
        {PP_CMAKE, "--install", build_dir(), "--prefix", packaged, "--component", component}));
  }
  EXPECT_TRUE(succeeds({"diff", "--recursive", "--brief", prefix_, packaged}));
}

TEST_F(Installed, ToolsFindTheirOwnPlugins) {
  const ProcessResult info = run_process({prefix_ / "bin/ppinfo", "--json"}, "/");
  ASSERT_EQ(info.status, 0) << info;
  EXPECT_NE(info.out.find("moved prefix/lib/perfport/plugins/"), std::string::npos) << info;
  EXPECT_EQ(info.out.find(build_dir() / "lib"), std::string::npos) << info;
}

// pkg-config escapes its output for a shell to read, as it would be in a Makefile.
TEST_F(Installed, PlainCcBuildsAProgramWithPkgConfig) {
  const ScopedEnv search("PKG_CONFIG_LIBDIR", prefix_ / "lib/pkgconfig");
  const ScopedEnv libraries("LD_LIBRARY_PATH", prefix_ / "lib");
  const ProcessResult flags =
      run_process({"pkg-config", "--cflags", "--libs", "perfport-compiler"});
  ASSERT_EQ(flags.status, 0) << flags;
  const fs::path examples = source_dir() / "apps/examples";
  ASSERT_TRUE(succeeds({"sh", "-c", R"(cc "$@" -lm )" + flags.out, "sh", "-I", examples, "-o",
                        folder_ / "consumer", source_dir() / "tests/package/consumer.c"}));
  EXPECT_TRUE(succeeds({folder_ / "consumer", examples / "heat.c", "tbb"}));

  const ProcessResult core = run_process({"pkg-config", "--libs-only-l", "perfport"});
  EXPECT_EQ(core.out.substr(0, core.out.find_last_not_of(" \n") + 1), "-lperfport") << core;
}

// The folders of apps/examples that are projects. Each builds a program of its own name.
std::vector<std::string> example_projects() {
  std::vector<std::string> names;
  for (const std::string& name : file_names(source_dir() / "apps/examples")) {
    if (fs::exists(source_dir() / "apps/examples" / name / "CMakeLists.txt")) {
      names.push_back(name);
    }
  }
  return names;
}

class Example : public Installed, public testing::WithParamInterface<std::string> {};

TEST_P(Example, BuildsAgainstTheInstallAndRuns) {
  constexpr int kNoGpu = 77;
  const fs::path source = source_dir() / "apps/examples" / GetParam();
  const fs::path project = folder_ / "project";
  if (GetParam().starts_with("cuda") && !succeeds({"nvcc", "--version"})) {
    GTEST_SKIP() << "nvcc is not on PATH";
  }
  if (GetParam().starts_with("mpi") && !fs::exists(prefix_ / "lib/libperfport-mpi.so")) {
    GTEST_SKIP() << "this build has no MPI";
  }
  const Loopback loopback;
  ASSERT_TRUE(succeeds({PP_CMAKE, "-G", "Ninja", "-S", source, "-B", project,
                        "-DCMAKE_PREFIX_PATH=" + prefix_.string()}));
  ASSERT_TRUE(succeeds({PP_CMAKE, "--build", project}));
  const ProcessResult run = run_process({project / GetParam()}, "/");
  if (run.status == kNoGpu) {
    GTEST_SKIP() << GetParam() << " was built, but needs a GPU to run";
  }
  EXPECT_EQ(run.status, 0) << run;
}

INSTANTIATE_TEST_SUITE_P(Installed, Example, testing::ValuesIn(example_projects()),
                         [](const auto& example) {
                           std::string name = example.param;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace pp::test
