// Stencil files through pprun and ppcc, in bundles, and the examples' pictures.
#include <cmath>

#include "support/devices.hpp"
#include "support/environment.hpp"
#include "tool_test.hpp"

extern "C" {
void seed_shapes(int n, float noise, float* u);
void seed_layers(int n, float* u, float* c);
void seed_drops(int n, float* u, float* v);
void colour_glow(int n, float low, float high, const float* u, uint8_t* rgb);
void colour_wave(int n, float gain, const float* u, const float* c, uint8_t* rgb);
}

namespace pp::test {
namespace {

using Floats = std::vector<float>;

constexpr const char* kText = R"(grid 2
field u : f32, boundary periodic
field c : f32
param add : f32 = 0.5
u <- u[0,1] + add * c
)";

class StencilTools : public ToolTest {
 protected:
  void SetUp() override {
    write_file(folder_ / "s.stencil", kText);
    save_bytes("u.npy", "<f4", "2, 3", bytes_of(Floats{1, 2, 3, 4, 5, 6}));
    save_bytes("c.npy", "<i8", "2, 3", bytes_of(std::vector<int64_t>(6, 2)));
  }

  ProcessResult run_file(const std::string& file, const Words& more) const {
    return run("pprun",
               Words{file, "run", "steps=4", "u=u.npy", "c=c.npy", "--out", "u=out.npy"} + more);
  }

  void expect_four_steps(const ProcessResult& result) const {
    ASSERT_TRUE(succeeded(result));
    EXPECT_EQ(load<float>("out.npy"), (Floats{6, 7, 5, 9, 10, 8}));
    std::filesystem::remove(folder_ / "out.npy");
  }

  std::vector<uint8_t> pixels_of(const std::string& picture) const {
    EXPECT_TRUE(succeeded(call({"keep_u8", "a=" + picture, "--out=a=pixels.npy"})));
    return load<uint8_t>("pixels.npy");
  }
};

TEST_F(StencilTools, PprunFillsInDefaults) {
  expect_four_steps(run_file("s.stencil", {"--device=reference"}));
  ASSERT_TRUE(succeeded(run_file("s.stencil", {"--device=reference", "add=0"})));
  EXPECT_EQ(load<float>("out.npy"), (Floats{2, 3, 1, 5, 6, 4}));
  EXPECT_TRUE(contains(header("out.npy"), "(2, 3)"));
  EXPECT_TRUE(refused(run("pprun", {"s.stencil", "run", "u=u.npy"}), 2,
                      {"missing NAME=VALUE for 'steps', 'c' of run("}));
}

TEST_F(StencilTools, PprunVerifiesRepeatsAndReports) {
  const ProcessResult result =
      run_file("s.stencil", {"--verify", "--repeat=3", "--json", "--report=page.html"});
  expect_four_steps(result);
  EXPECT_TRUE(contains(result.out, "\"ordinary_call_agrees\":true"));
  EXPECT_TRUE(contains(result.out, "\"line\":5"));
  EXPECT_TRUE(contains(read_file(folder_ / "page.html"), "u[0,1] + add * c"));
}

TEST_F(StencilTools, EveryIndexIsProvedAndEveryLoopIsParallel) {
  for (const std::string size : {"3", "3000"}) {
    const ProcessResult result =
        run("pprun", {source_dir() / "tests/dsl/cases/far.stencil", "run", "steps=9", "--explain",
                      "--fp=exact", "p=random:" + size, "m=random:" + size, "f=random:" + size});
    ASSERT_TRUE(succeeded(result));
    EXPECT_TRUE(contains(result.out, "far.stencil:7: loop on "));
    for (const char* word : {"checked", "trusted", "serial", "not replayed"}) {
      EXPECT_FALSE(contains(result.out, word)) << result;
    }
  }
}

TEST_F(StencilTools, AGreyPictureIsAField) {
  const Words words = {example("heat.stencil"), "run", "steps=0", "--device=reference"};
  ASSERT_TRUE(succeeded(run("pprun", words + Words{"u=" + fixture("grey.png"), "--out=u=u.npy"})));
  const std::vector<uint8_t> pixels = pixels_of(fixture("grey.png"));
  EXPECT_EQ(load<float>("u.npy"), Floats(pixels.begin(), pixels.end()));
  EXPECT_TRUE(refused(run("pprun", words + Words{"u=" + fixture("rgb.png")}), 1,
                      {"the field 'u'", "x3, but the grid has 2 dimensions"}));
}

TEST_F(StencilTools, PprunNamesTheFieldsThatItRefuses) {
  const Words words = {"s.stencil", "run", "steps=1", "u=u.npy", "--out=u=out.npy"};
  EXPECT_TRUE(refused(run("pprun", words + Words{"c=zeros:3x2"}), 1, {"'c'", "3x2", "'u'", "2x3"}));
  EXPECT_TRUE(refused(run("pprun", words + Words{"c=@u"}), 1, {"'c' overlaps 'u'"}));
  EXPECT_FALSE(std::filesystem::exists(folder_ / "out.npy"));
}

TEST_F(StencilTools, PpccChecksAndEmits) {
  EXPECT_EQ(run("ppcc", {"s.stencil", "--check"}).out, "run: taken\n");
  ASSERT_TRUE(succeeded(run("ppcc", {"s.stencil", "--emit", "c", "-o", "s.c"})));
  EXPECT_TRUE(succeeded(run_process({"cc", "-fsyntax-only", "s.c"}, folder_.path())));
  write_file(folder_ / "bad.stencil", "grid 1\nfield u : f32\nu <- v\n");
  const ProcessResult result = run("ppcc", {"bad.stencil", "--check"});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(result.err.starts_with("bad.stencil:3:6: error: 'v' is not defined")) << result;
}

TEST_F(StencilTools, PpccDrawsOnlyStencilFiles) {
  const std::string name = "a\"b\\N&lt;\xE9.stencil";
  write_file(folder_ / name, kText);
  EXPECT_TRUE(
      contains(run("ppcc", {name, "--emit", "dot"}).out, R"(label="a\"b\\N&amp;lt;?.stencil)"));
  EXPECT_TRUE(refused(run("ppcc", {example("heat.c"), "--emit", "dot"}), 1,
                      {"only stencil files have a graph"}));
}

TEST_F(StencilTools, ABundleNeedsNoOtherFileAndKeepsTheMode) {
  ASSERT_TRUE(succeeded(run("ppcc", {"s.stencil", "--bundle", "-o", "s.ppb"})));
  const std::string graph = run("ppcc", {"s.stencil", "--emit", "dot"}).out;
  std::filesystem::remove(folder_ / "s.stencil");
  expect_four_steps(run_file("s.ppb", {"--fp=reorder"}));
  EXPECT_TRUE(refused(run_file("s.ppb", {"--fp=fused"}), 1, {"made with --fp reorder"}));
  EXPECT_EQ(run("ppcc", {"s.ppb", "--emit", "dot"}).out, graph);
}

TEST_F(StencilTools, ABundleWithBinariesCompilesNothing) {
  if (!is_present("tbb:0")) {
    GTEST_SKIP() << "no tbb:0";
  }
  ASSERT_TRUE(succeeded(run("ppcc", {"s.stencil", "--target", "tbb:native", "-o", "s.ppb"})));
  const ScopedEnv cache("PP_CACHE_DIR", folder_ / "cache");
  const ProcessResult result = run_file("s.ppb", {"--device=tbb", "--json"});
  expect_four_steps(result);
  EXPECT_TRUE(contains(result.out, "\"compiles\":0,"));
}

TEST_F(StencilTools, TheSampleBundleStillRuns) {
  ASSERT_TRUE(succeeded(run("pprun", {source_dir() / "tests/bundle/samples/stencil/v1.ppb", "run",
                                      "steps=1", "u=values:1,2,3", "--out=u=out.npy"})));
  EXPECT_EQ(load<double>("out.npy"), (std::vector<double>{2, 3, 1}));
}

TEST_F(StencilTools, ScenesAreWhatSerialCGives) {
  constexpr int kSide = 41;
  Floats u(size_t{kSide} * kSide);
  Floats c(u.size());
  std::vector<uint8_t> rgb(3 * u.size());
  const auto scene = [&](const Words& words) {
    save("u.npy", "<f4", u);
    save("c.npy", "<f4", c);
    save("rgb.npy", "|u1", rgb);
    EXPECT_TRUE(succeeded(run("pprun", Words{example("stencil_scenes.c")} + words +
                                           Words{"n=41", "u=u.npy", "--device=reference"})));
  };
  scene({"seed_drops", "v=c.npy", "--out=u=a.npy", "--out=v=b.npy"});
  seed_drops(kSide, u.data(), c.data());
  EXPECT_TRUE(load<float>("a.npy") == u && load<float>("b.npy") == c);
  scene({"seed_shapes", "noise=0.5", "--out=u=a.npy"});
  seed_shapes(kSide, 0.5, u.data());
  EXPECT_EQ(load<float>("a.npy"), u);
  scene({"colour_glow", "low=-1", "high=2", "rgb=rgb.npy", "--out=rgb=a.npy"});
  colour_glow(kSide, -1, 2, u.data(), rgb.data());
  EXPECT_EQ(load<uint8_t>("a.npy"), rgb);
  scene({"seed_layers", "c=c.npy", "--out=u=a.npy", "--out=c=b.npy"});
  seed_layers(kSide, u.data(), c.data());
  EXPECT_TRUE(load<float>("a.npy") == u && load<float>("b.npy") == c);
  scene({"colour_wave", "gain=3", "c=c.npy", "rgb=rgb.npy", "--out=rgb=a.npy"});
  colour_wave(kSide, 3, u.data(), c.data(), rgb.data());
  EXPECT_EQ(load<uint8_t>("a.npy"), rgb);
}

TEST_F(StencilTools, TheScriptMakesThePicturesOfTheManual) {
  ASSERT_TRUE(succeeded(
      run_process({example("stencil_pictures.sh"), build_dir(), "my pictures"}, folder_.path())));
  for (const std::string name : {"heat", "wave", "gray-scott", "noisy", "denoised"}) {
    const std::string file = "stencil-" + name + ".png";
    const std::vector<uint8_t> made = pixels_of("my pictures/" + file);
    const std::vector<uint8_t> shown = pixels_of(source_dir() / "docs/images" / file);
    ASSERT_EQ(made.size(), shown.size());
    // Devices round differently.
    double difference = 0;
    for (size_t i = 0; i < made.size(); i++) {
      difference += std::abs(made[i] - shown[i]);
    }
    EXPECT_LT(difference / static_cast<double>(made.size()), 3) << name;
  }
}

}  // namespace
}  // namespace pp::test
