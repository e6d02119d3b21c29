// What other programs build against: the headers, the exported symbols and the installed package.
#include <gtest/gtest.h>

#include <filesystem>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.hpp"
#include "support/process.hpp"

namespace pp::test {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

constexpr std::string_view kSanitizers = PP_SANITIZE;

testing::AssertionResult succeeds(const std::vector<std::string>& command) {
  const ProcessResult result = run_process(command);
  return result.status == 0 ? testing::AssertionSuccess() : testing::AssertionFailure() << result;
}

fs::path include_dir() {
  return source_dir() / "abi/include";
}

Names declared_functions(const std::string& header) {
  Names names;
  std::istringstream lines(read_file(include_dir() / "perfport" / header));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("PP_API ")) {
      const std::string head = line.substr(0, line.find('('));
      names.insert(head.substr(head.rfind(' ') + 1));
    }
  }
  return names;
}

Names exported_symbols(const fs::path& library) {
  const ProcessResult nm = run_process({"nm", "--dynamic", "--defined-only", "-P", library});
  EXPECT_EQ(nm.status, 0) << nm;
  Names names;
  std::istringstream lines(nm.out);
  for (std::string line; std::getline(lines, line);) {
    names.insert(line.substr(0, line.find(' ')));
  }
  return names;
}

Names file_names(const fs::path& folder) {
  Names names;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    names.insert(file.filename());
  }
  return names;
}

TEST(Headers, EachCompilesAloneAsC99AndCpp11) {
  for (const fs::path& header : fs::directory_iterator(include_dir() / "perfport")) {
    for (const auto& [language, standard] : {std::pair{"c", "-std=c99"}, {"c++", "-std=c++11"}}) {
      EXPECT_TRUE(succeeds({"gcc", "-x", language, standard, "-pedantic", "-Wall", "-Wextra",
                            "-Werror", "-fsyntax-only", "-I", include_dir(), header}));
    }
  }
}

TEST(Exports, LibrariesExportExactlyTheirHeaders) {
  Names core = declared_functions("core.h");
  core.merge(declared_functions("interop.h"));
  EXPECT_EQ(exported_symbols(build_dir() / "lib/libperfport.so"), core);
  EXPECT_EQ(exported_symbols(build_dir() / "lib/libperfport-compiler.so"),
            declared_functions("compiler.h"));
}

TEST(Exports, PluginsExportOneSymbol) {
  for (const fs::path& plugin : fs::directory_iterator(build_dir() / "lib/perfport/plugins")) {
    EXPECT_EQ(exported_symbols(plugin), Names{"pp_plugin_entry"}) << plugin;
  }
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

  // Builds a folder of the checkout as a project of its own, into project_.
  void build_project(const std::string& source) const {
    const std::string flags = kSanitizers.empty() ? "" : "-fsanitize=" PP_SANITIZE;
    ASSERT_TRUE(
        succeeds({PP_CMAKE, "-G", "Ninja", "-S", source_dir() / source, "-B", project_,
                  "-DCMAKE_PREFIX_PATH=" + prefix_.string(), "-DCMAKE_EXE_LINKER_FLAGS=" + flags}));
    ASSERT_TRUE(succeeds({PP_CMAKE, "--build", project_}));
  }

  const TempDir folder_;
  const fs::path prefix_ = folder_ / "moved prefix";
  const fs::path project_ = folder_ / "project";
};

TEST_F(Installed, MirrorsTheBuildTree) {
  for (const char* folder : {"bin", "lib/perfport", "lib/perfport/plugins"}) {
    EXPECT_EQ(file_names(prefix_ / folder), file_names(build_dir() / folder));
  }
}

TEST_F(Installed, ToolsFindTheirOwnPlugins) {
  const ProcessResult info = run_process({prefix_ / "bin/ppinfo", "--json"}, "/");
  ASSERT_EQ(info.status, 0) << info;
  EXPECT_NE(info.out.find("moved prefix/lib/perfport/plugins/"), std::string::npos) << info;
  EXPECT_EQ(info.out.find(build_dir() / "lib"), std::string::npos) << info;
}

TEST_F(Installed, AProgramBuildsAgainstItAndRuns) {
  ASSERT_NO_FATAL_FAILURE(build_project("apps/examples/embed"));
  EXPECT_TRUE(succeeds({project_ / "embed"}));
}

TEST_F(Installed, APluginBuildsAgainstIt) {
  const fs::path plugin = "lib/perfport/plugins/tbb.so";
  if (!fs::exists(prefix_ / plugin)) {
    GTEST_SKIP() << "this build has no tbb plugin";
  }
  ASSERT_NO_FATAL_FAILURE(build_project("plugins/tbb"));
  EXPECT_EQ(exported_symbols(project_ / plugin), Names{"pp_plugin_entry"});
  expect_anchored_search_path(project_ / plugin);
}

}  // namespace
}  // namespace pp::test
