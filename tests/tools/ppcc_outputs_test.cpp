// The files that ppcc writes. tests/embedding compiles and calls the headers.
#include <filesystem>

#include "support/devices.hpp"
#include "tool_test.hpp"

namespace pp::test {
namespace {

namespace fs = std::filesystem;

using PpccOutputs = ToolTest;

const Words kEmbed = {"--header", "-o", "k.h", "--embed", "k.c", "--depfile", "k.d"};

TEST_F(PpccOutputs, ABundleStandsForItsSource) {
  const Words exact = {example("heat.c"), "--fp", "exact"};
  ASSERT_TRUE(succeeded(run("ppcc", exact + Words{"--bundle", "-o", "heat.c"})));
  for (const Words& action : {Words{"--check"}, Words{"--emit", "cuda"}, Words{"--header"}}) {
    const ProcessResult result = run("ppcc", Words{"heat.c"} + action);
    EXPECT_TRUE(contains(result.out, "seed_plate")) << result;
    EXPECT_EQ(result.out, run("ppcc", exact + action).out);
  }
  EXPECT_TRUE(refused(run("ppcc", {"heat.c", "--check", "--fp", "fused"}), 1, {"heat.c"}));
}

TEST_F(PpccOutputs, CheckGivesEachFunctionAVerdict) {
  const std::string path = kernel("refused.c");
  const ProcessResult result = run("ppcc", {path, "--check"});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(result.out.starts_with("carried: refused: " + path + ":5:")) << result;
  EXPECT_TRUE(contains(result.out, "\nfine: taken\nmisspelt: refused: " + path + ":19:12: 'und"));
  EXPECT_TRUE(contains(result.out, "\nmain: refused, but not needed as an entry point: "));
  EXPECT_TRUE(contains(result.err, "   19 |     a[i] = undeclared;\n"));
  EXPECT_FALSE(contains(result.err, "goto"));
}

TEST_F(PpccOutputs, EachBadLoopOfAFunctionIsReported) {
  const ProcessResult result =
      run("ppcc", {source_dir() / "tests/fuzz/corpus/source/refused-dependence.txt", "--check"});
  EXPECT_TRUE(contains(result.err, "\n    4 | "));
  EXPECT_TRUE(contains(result.err, "\n    6 | "));
}

TEST_F(PpccOutputs, AFaultyHelperIsReportedOnce) {
  write_file(folder_ / "k.c",
             "int h() { return nope; }\nint f() { return h(); }\nint g() { return h(); }\n");
  const ProcessResult result = run("ppcc", {"k.c", "f", "g", "--check"});
  EXPECT_TRUE(contains(result.out, "\ng: refused: k.c:1:18: "));
  EXPECT_TRUE(contains(result.err, ": error: "));
  EXPECT_EQ(result.err.find(": error: "), result.err.rfind(": error: ")) << result;
}

TEST_F(PpccOutputs, OneBundleHoldsSeveralFiles) {
  write_file(folder_ / "a.c",
             "extern int base; int g(void);\nstatic int own(void) { return 2; }\n"
             "int f(void) { return base + g() + own(); }\n");
  write_file(folder_ / "b.c",
             "int base = 4000;\nstatic int own(void) { return 30; }\n"
             "int g(void) { return 10 * own(); }\n");
  ASSERT_TRUE(
      succeeded(run("ppcc", {"a.c", "b.c", "--bundle", "-o", "k.ppb", "--depfile", "k.d"})));
  EXPECT_TRUE(contains(read_file(folder_ / "k.d"), "b.c"));
  EXPECT_TRUE(refused(run("ppcc", {"a.c", "b.c", "--bundle", "-o", "b.c"}), 2, {"b.c"}));
  std::filesystem::remove(folder_ / "a.c");
  std::filesystem::remove(folder_ / "b.c");
  EXPECT_EQ(run("ppcc", {"k.ppb", "b.c:own", "--check"}).out, "b.c:own: taken\n");
  EXPECT_TRUE(contains(run("pprun", {"k.ppb", "f", "--device", "reference"}).out, "4302"));
}

TEST_F(PpccOutputs, ATargetsBinariesCanBeEmbedded) {
  if (!is_present("tbb:0")) {
    GTEST_SKIP() << "needs the tbb plugin";
  }
  const Words words = Words{example("saxpy.c")} + kEmbed;
  ASSERT_TRUE(succeeded(run("ppcc", words)));
  EXPECT_FALSE(contains(read_file(folder_ / "k.c"), "x86-64-v2"));
  ASSERT_TRUE(succeeded(run("ppcc", words + Words{"--target", "tbb:x86-64-v2"})));
  EXPECT_TRUE(contains(read_file(folder_ / "k.c"), "x86-64-v2"));
}

TEST_F(PpccOutputs, TwoLibrariesThatEmbedOneNameLinkTogether) {
  for (const char* library : {"a", "b"}) {
    fs::create_directory(folder_ / library);
    const Words words = Words{tool("ppcc"), example("dot.c")} + kEmbed;
    ASSERT_TRUE(succeeded(run_process(words, folder_ / library)));
  }
  const std::string include = source_dir() / "abi/include";
  EXPECT_TRUE(succeeded(
      run_process({"gcc", "-r", "-I", include, "a/k.c", "b/k.c", "-o", "both.o"}, folder_.path())));
}

TEST_F(PpccOutputs, ARefusalLeavesFilesAsTheyWere) {
  write_file(folder_ / "k.h", "before");
  const std::string good = example("dot.c");
  const std::vector<std::pair<Words, std::string>> cases = {
      {Words{kernel("refused.c")} + kEmbed, "refused.c:5:"},
      {{kernel("refused.c"), "--bundle", "-o", "k.h"}, "refused.c:5:"},
      {Words{good, "dot", "nonesuch"} + kEmbed, "nonesuch"},
      {{good, "--target", "nonesuch:1", "-o", "k.h"}, "nonesuch"},
      {{good, "--header", "-o", "k.h", "--embed", "absent/k.c"}, "--embed absent/k.c"}};
  for (const auto& [words, cause] : cases) {
    EXPECT_TRUE(refused(run("ppcc", words), 1, {cause}));
    EXPECT_EQ(read_file(folder_ / "k.h"), "before");
    EXPECT_FALSE(fs::exists(folder_ / "k.c") || fs::exists(folder_ / "k.d"));
  }
}

TEST_F(PpccOutputs, NeverOverwritesAnInput) {
  const std::string source = "#include \"own.h\"\nint one(void) { return ONE; }\n";
  write_file(folder_ / "own.c", source);
  write_file(folder_ / "own.h", "#define ONE 1\n");
  fs::create_symlink("own.c", folder_ / "link");
  for (const char* output : {"own.c", "./link", "own.h"}) {
    EXPECT_TRUE(refused(run("ppcc", {"own.c", "--header", "-o", output}), 2, {"overwrite"}));
  }
  EXPECT_EQ(read_file(folder_ / "own.c"), source);
  ASSERT_TRUE(succeeded(run("ppcc", {"own.c", "--bundle", "-o", "own.ppb"})));
  EXPECT_TRUE(refused(run("ppcc", {"own.ppb", "--header", "-o", "own.ppb"}), 2, {"overwrite"}));
}

TEST_F(PpccOutputs, RefusesWrongUsage) {
  const std::vector<std::pair<Words, std::string>> cases = {
      {{"--target", "cuda:sm_90"}, "-o FILE"},
      {{"--header", "--target", "cuda:sm_90", "-o", "k.h"}, "needs --embed"},
      {{"--header", "--check"}, "either"},
      {{"--check", "--embed", "k.c"}, "--header"},
      {{"--header", "--depfile", "k.d"}, "-o FILE"},
      {{"--header", "--prefix", "1-"}, "'1-'"},
      {{"--header", "-o", "k.h", "--embed", "./k.h"}, "same file"}};
  for (const auto& [words, cause] : cases) {
    EXPECT_TRUE(refused(run("ppcc", Words{example("dot.c")} + words), 2, {cause}));
  }
}

TEST_F(PpccOutputs, AFileNameStaysText) {
  const std::string name = "a\"b\\ *\xc3\xa9 ?\?= $#.c";
  fs::copy_file(example("dot.c"), folder_ / name);
  ASSERT_TRUE(succeeded(run("ppcc", Words{name} + kEmbed)));
  EXPECT_TRUE(contains(read_file(folder_ / "k.d"), "=\\ $$\\#.c"));
  EXPECT_TRUE(
      succeeded(run_process({"gcc", "-std=c99", "-pedantic", "-Wall", "-Werror", "-fsyntax-only",
                             "-I", source_dir() / "abi/include", "k.h", "k.c"},
                            folder_.path())));
}

}  // namespace
}  // namespace pp::test
