// The examples and repeated calls through pprun on every device, against the same files built
// serially.
#include <cstdint>
#include <filesystem>
#include <random>

#include "support/devices.hpp"
#include "tool_test.hpp"

extern "C" {
void saxpy(long n, float a, const float* x, float* y);
double dot(long n, const double* x, const double* y);
double yax(long n, long m, const double* y, const double* a, const double* x);
double yax_column_major(long n, long m, const double* y, const double* a, const double* x);
void greyscale(int height, int width, int channels, const uint8_t* in, uint8_t* out);
void blur(int height, int width, int channels, int radius, const uint8_t* in, uint8_t* out);
void histogram(long n, const uint8_t* data, int* bins);
void heat(int n, int steps, double* u, double* v);
void seed_plate(int n, double* u);
void colour_plate(int n, const double* u, uint8_t* rgb);
void fractal(int height, int width, uint8_t* rgb);
double normalise(int m, int n, double* a);
int relax(int n, float tolerance, float* u, float* v);
void transpose(int n, const float* in, float* out);
double misfit(int m, int n, const double* a, const double* x, const double* b);
void scale_rows(int m, int n, float* a, const float* factor);
void drift(int n, float dt, float* x, const float* v);
}

namespace pp::test {
namespace {

class Examples : public ToolTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() != "reference" && !is_present(GetParam())) {
      GTEST_SKIP() << "no " << GetParam();
    }
  }

  // Saves `count` random elements as NAME.npy, and gives them.
  template <typename T>
  std::vector<T> input(const std::string& name, const std::string& descr, size_t count) {
    std::uniform_real_distribution<double> distribution(0, 256);
    std::vector<T> values(count);
    for (T& value : values) {
      value = static_cast<T>(distribution(random_));
    }
    save(name + ".npy", descr, values);
    return values;
  }

  ProcessResult run_example(const std::string& file, const Words& words) const {
    return run("pprun", Words{example(file), "--device", GetParam(), "--fp", "exact"} + words);
  }

  static void expect_result(const ProcessResult& result, double expected) {
    ASSERT_TRUE(succeeded(result));
    const std::string label = "result: ";
    ASSERT_TRUE(result.out.starts_with(label)) << result;
    EXPECT_NEAR(std::stod(result.out.substr(label.size())), expected, expected * 1e-12);
  }

  std::mt19937 random_;
};

TEST_P(Examples, Saxpy) {
  const auto x = input<float>("x", "<f4", 1010);
  auto y = input<float>("y", "<f4", 1010);
  ASSERT_TRUE(succeeded(run_example(
      "saxpy.c", {"saxpy", "n=1003", "a=0.3", "x=x.npy", "y=y.npy", "--out", "y=out.npy"})));
  EXPECT_EQ(load<float>("y.npy"), y);
  saxpy(1003, 0.3F, x.data(), y.data());
  EXPECT_EQ(load<float>("out.npy"), y);
}

TEST_P(Examples, Dot) {
  const auto x = input<double>("x", "<f8", 10007);
  const auto y = input<double>("y", "<f8", 10007);
  expect_result(run_example("dot.c", {"dot", "n=10007", "x=x.npy", "y=y.npy"}),
                dot(10007, x.data(), y.data()));
  expect_result(run_example("dot.c", {"dot", "n=0", "x=zeros:0", "y=zeros:0"}), 0);
}

TEST_P(Examples, Yax) {
  const auto y = input<double>("y", "<f8", 37);
  const auto a = input<double>("a", "<f8", 37UL * 211);
  const auto x = input<double>("x", "<f8", 211);
  const Words arguments = {"n=37", "m=211", "y=y.npy", "A=a.npy", "x=x.npy"};
  expect_result(run_example("yax.c", Words{"yax"} + arguments),
                yax(37, 211, y.data(), a.data(), x.data()));
  expect_result(run_example("yax.c", Words{"yax_column_major"} + arguments),
                yax_column_major(37, 211, y.data(), a.data(), x.data()));
}

TEST_P(Examples, Greyscale) {
  const auto in = input<uint8_t>("in", "|u1", 19UL * 23 * 4);
  auto out = input<uint8_t>("out", "|u1", 19UL * 23);
  ASSERT_TRUE(
      succeeded(run_example("greyscale.c", {"greyscale", "height=19", "width=23", "channels=4",
                                            "in=in.npy", "out=out.npy", "--out", "out=grey.npy"})));
  greyscale(19, 23, 4, in.data(), out.data());
  EXPECT_EQ(load<uint8_t>("grey.npy"), out);
}

TEST_P(Examples, Blur) {
  const auto in = input<uint8_t>("in", "|u1", 19UL * 23 * 3);
  auto out = input<uint8_t>("out", "|u1", in.size());
  ASSERT_TRUE(
      succeeded(run_example("blur.c", {"blur", "height=19", "width=23", "channels=3", "radius=2",
                                       "in=in.npy", "out=out.npy", "--out", "out=blurred.npy"})));
  blur(19, 23, 3, 2, in.data(), out.data());
  EXPECT_EQ(load<uint8_t>("blurred.npy"), out);
}

TEST_P(Examples, Histogram) {
  const auto data = input<uint8_t>("data", "|u1", 20011);
  auto bins = input<int>("bins", "<i4", 256);
  ASSERT_TRUE(succeeded(run_example("histogram.c", {"histogram", "n=20011", "data=data.npy",
                                                    "bins=bins.npy", "--out", "bins=out.npy"})));
  histogram(20011, data.data(), bins.data());
  EXPECT_EQ(load<int>("out.npy"), bins);
}

TEST_P(Examples, HeatWritesTheBuffersThatWerePassed) {
  auto u = input<double>("u", "<f8", 33UL * 33);
  auto v = input<double>("v", "<f8", u.size());
  ASSERT_TRUE(
      succeeded(run_example("heat.c", {"heat", "n=33", "steps=5", "u=u.npy", "v=v.npy", "--repeat",
                                       "3", "--out", "u=u5.npy", "--out", "v=v5.npy"})));
  heat(33, 5, u.data(), v.data());
  EXPECT_EQ(load<double>("u5.npy"), u);
  EXPECT_EQ(load<double>("v5.npy"), v);
}

TEST_P(Examples, SeedAndColourAPlate) {
  std::vector<double> u(33UL * 33);
  ASSERT_TRUE(succeeded(
      run_example("heat.c", {"seed_plate", "n=33", "u=random:33x33", "--out", "u=seed.npy"})));
  seed_plate(33, u.data());
  EXPECT_EQ(load<double>("seed.npy"), u);

  ASSERT_TRUE(succeeded(
      run_example("heat.c", {"colour_plate", "n=33", "u=random:33x33", "rgb=random:33x33x3",
                             "--out", "u=u.npy", "--out", "rgb=rgb.npy"})));
  std::vector<uint8_t> rgb(u.size() * 3);
  colour_plate(33, load<double>("u.npy").data(), rgb.data());
  EXPECT_EQ(load<uint8_t>("rgb.npy"), rgb);
}

TEST_P(Examples, Fractal) {
  std::vector<uint8_t> rgb(21UL * 37 * 3);
  ASSERT_TRUE(succeeded(run_example("fractal.c", {"fractal", "height=21", "width=37",
                                                  "rgb=random:21x37x3", "--out", "rgb=rgb.npy"})));
  fractal(21, 37, rgb.data());
  EXPECT_EQ(load<uint8_t>("rgb.npy"), rgb);
}

TEST_P(Examples, FromOpenMp) {
  auto a = input<double>("a", "<f8", 37UL * 53);
  const ProcessResult result =
      run_example("from_openmp.c", {"normalise", "m=37", "n=53", "a=a.npy", "--out", "a=out.npy"});
  expect_result(result, normalise(37, 53, a.data()));
  EXPECT_EQ(load<double>("out.npy"), a);
}

TEST_P(Examples, FromOpenAcc) {
  auto u = input<float>("u", "<f4", 301);
  std::vector<float> v(301);
  const ProcessResult result = run_example(
      "from_openacc.c",
      {"relax", "n=301", "tolerance=2", "u=u.npy", "v=zeros:301", "--out", "u=out.npy"});
  expect_result(result, relax(301, 2, u.data(), v.data()));
  EXPECT_EQ(load<float>("out.npy"), u);
}

TEST_P(Examples, FromCuda) {
  const auto in = input<float>("in", "<f4", 45UL * 45);
  std::vector<float> expected(in.size());
  transpose(45, in.data(), expected.data());
  for (const std::string name : {"transpose", "transpose_tiles"}) {
    ASSERT_TRUE(succeeded(run_example(
        "from_cuda.c", {name, "n=45", "in=in.npy", "out=random:2025", "--out", "out=out.npy"})));
    EXPECT_EQ(load<float>("out.npy"), expected) << name;
  }
}

TEST_P(Examples, FromKokkos) {
  const auto a = input<double>("A", "<f8", 37UL * 53);
  const auto x = input<double>("x", "<f8", 53);
  const auto b = input<double>("b", "<f8", 37);
  expect_result(
      run_example("from_kokkos.c", {"misfit", "m=37", "n=53", "A=A.npy", "x=x.npy", "b=b.npy"}),
      misfit(37, 53, a.data(), x.data(), b.data()));
}

TEST_P(Examples, FlatData) {
  auto a = input<float>("a", "<f4", 37UL * 53);
  auto x = input<float>("x", "<f4", 37);
  ASSERT_TRUE(succeeded(run_example("flat_data.c", {"scale_rows", "m=37", "n=53", "a=a.npy",
                                                    "factor=x.npy", "--out", "a=b.npy"})));
  scale_rows(37, 53, a.data(), x.data());
  EXPECT_EQ(load<float>("b.npy"), a);
  ASSERT_TRUE(succeeded(run_example(
      "flat_data.c", {"drift", "n=37", "dt=0.5", "x=x.npy", "v=b.npy", "--out", "x=out.npy"})));
  drift(37, 0.5F, x.data(), a.data());
  EXPECT_EQ(load<float>("out.npy"), x);
}

TEST_P(Examples, RepeatsGiveTheOutputOfOneCall) {
  const std::vector<Words> calls = {
      {"increment", "n=24", "a=zeros:600000"},
      {"increment", "n=24", "a=random:600000"},
      {"increment", "n=24", "a=" + fixture("ramp_fortran_big_endian_u2.npy")},
      {"increment", "n=24", "a=" + fixture("rgb.png")},
      {"add", "n=24", "a=random:24", "b=@a"}};
  for (const Words& words : calls) {
    ASSERT_TRUE(succeeded(call(words + Words{"--out", "a=once.npy"})));
    ASSERT_TRUE(succeeded(call(words + Words{"--out", "a=thrice.npy", "--repeat=3"}, GetParam())));
    EXPECT_TRUE(read_file(folder_ / "once.npy") == read_file(folder_ / "thrice.npy")) << words[2];
  }
}

std::vector<std::string> devices() {
  return exact_devices_to_test() + Words{"reference"};
}

INSTANTIATE_TEST_SUITE_P(Devices, Examples, testing::ValuesIn(devices()),
                         [](const auto& device) { return test_name(device.param); });

TEST(PortingGuide, QuotesTheExamplesAsTheyAre) {
  std::string examples;
  for (const char* name :
       {"flat_data.c", "from_cuda.c", "from_kokkos.c", "from_openacc.c", "from_openmp.c"}) {
    examples += read_file(example(name));
  }
  const std::string guide = read_file(source_dir() / "docs/porting.md");
  const std::string fence = "```c\n";
  ASSERT_TRUE(contains(guide, fence));
  for (size_t at = guide.find(fence); at != std::string::npos; at = guide.find(fence, at)) {
    at += fence.size();
    EXPECT_TRUE(contains(examples, guide.substr(at, guide.find("```", at) - at)));
  }
}

using Demo = ToolTest;

TEST_F(Demo, FiltersTheUsersPictureAndDiffusesHeat) {
  const std::filesystem::path build = folder_ / "a build";
  std::filesystem::create_directory(build);
  std::filesystem::create_directory_symlink(build_dir() / "bin", build / "bin");
  const ProcessResult result = run_process({example("demo.sh"), build, fixture("flat.jpg")});
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(contains(result.out, "blur.c:"));
  for (const auto& [name, shape] : {std::pair<std::string, std::string>{"blurred", "(16, 24, 3)"},
                                    {"grey", "(16, 24)"},
                                    {"heat", "(512, 512, 3)"}}) {
    ASSERT_TRUE(succeeded(call({"keep_u8", "a=a build/demo/" + name + ".png", "--out=a=a.npy"})));
    EXPECT_TRUE(contains(header("a.npy"), shape));
  }
}

}  // namespace
}  // namespace pp::test
