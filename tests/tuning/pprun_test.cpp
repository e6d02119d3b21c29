// pprun --tune, on the mock that runs real code.
#include "runtime/fixture.hpp"
#include "support/process.hpp"

namespace pp::test {
namespace {

class PprunTune : public Runtime {
 protected:
  PprunTune() { install({"c_cpu"}); }

  std::string run(Names words, const Names& more = {}) {
    words.insert(words.begin(), {build_dir() / "bin/pprun", source_dir() / "tests/tuning/loops.c"});
    words.insert(words.end(), {"x=random:100000", "n=100000", "--device", "c_cpu"});
    words.insert(words.end(), more.begin(), more.end());
    const ProcessResult result = run_process(words, dir_.path());
    EXPECT_EQ(result.status, 0) << result;
    return result.out;
  }

  ScopedEnv plugins_{"PP_PLUGIN_PATH", dir_ / "plugins"};
  ScopedEnv cache_{"PP_CACHE_DIR", dir_ / "cache"};
  ScopedEnv on_{"PP_TUNING", "on"};
};

TEST_F(PprunTune, TellsWhatItFoundAndLeavesTheOutputsAsOneCalls) {
  const Names call{"smooth", "steps=3"};
  run(call, {"--out", "x=plain.npy"});
  const std::string found = run(call, {"--tune", "--out", "x=tuned.npy"});
  EXPECT_TRUE(contains(found, "smooth, line 4 on c_cpu:0: ranges-simd ("));
  EXPECT_TRUE(contains(found, " variants"));
  EXPECT_TRUE(read_file(dir_ / "plain.npy") == read_file(dir_ / "tuned.npy"));
  // A later run knows of the race.
  EXPECT_TRUE(contains(run(call, {"--explain"}), " variants"));
}

TEST_F(PprunTune, EndsThoughShapesNeverRepeat) {
  EXPECT_TRUE(
      contains(run({"shrink", "shapes=40", "repeats=1", "--tune"}), "no loop had variants"));
}

}  // namespace
}  // namespace pp::test
