// Which code runs a bundle. tests/language compares many more loops with gcc.
#include "bundle/fixture.hpp"
#include "support/devices.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

extern "C" {
long gather(int n, const int* offset, const int* keep, const int* a);
void smear(int n, int m, const int* offset, int* a, const int* x, const int* y);
}

namespace pp::test {
namespace {

constexpr const char* kAhead = "compiled ahead of time";

class Bundles : public testing::Test {
 protected:
  void SetUp() override {
    if (!is_present("tbb:0")) {
      GTEST_SKIP() << "this build has no tbb plugin";
    }
  }

  static std::string explain(Compilers compilers, const std::string& bundle, const char* device) {
    return expect_right_results(load(make_context(compilers), bundle), device);
  }

  static void expect_every_loop_from_a_binary(const std::string& bundle, const char* device) {
    const ContextHandle context = make_context(Compilers::kHidden);
    const std::string explanations = expect_right_results(load(context, bundle), device);
    EXPECT_EQ(count_compiles(context), 0U);
    EXPECT_TRUE(has(explanations, kAhead));
    EXPECT_TRUE(has(explanations, "for any arguments"));
    EXPECT_FALSE(has(explanations, "interpreted"));
  }

  static std::vector<std::string> samples() {
    std::vector<std::string> files;
    for (const auto& file :
         std::filesystem::directory_iterator(source_dir() / "tests/bundle/samples")) {
      if (file.path().extension() == ".ppb") {
        files.push_back(read_file(file.path()));
      }
    }
    EXPECT_FALSE(files.empty());
    return files;
  }
};

TEST_F(Bundles, RunWithNoCompiler) {
  expect_every_loop_from_a_binary(baseline_bundle(), "tbb");
}

// The members of a struct are several pointers with one binding.
TEST_F(Bundles, BindAnArrayOfStructsOnce) {
  const ModuleHandle source = load(make_context(Compilers::kPresent), R"(
    struct pair { int number; unsigned mask; };
    void masked(int n, const int* bytes, int* out) {
      const struct pair* p = (const struct pair*)bytes;
    #pragma omp parallel for
      for (int i = 0; i < n; i++)
        out[i] = p[i].number & (int)p[i].mask;
    })");
  const ModuleHandle bundled =
      load(make_context(Compilers::kHidden), make_bundle(source, {baseline_target()}));
  constexpr std::size_t kCount = 37;
  std::vector<int> pairs = random_numbers(2 * kCount);
  std::vector<int> expected;
  for (std::size_t i = 0; i < kCount; i++) {
    expected.push_back(pairs[2 * i] & pairs[2 * i + 1]);
  }
  std::vector<int> out(kCount, -1);
  Caller caller{bundled.get(), "tbb"};
  caller.call("masked", {scalar(PP_TYPE_I32, kCount), array(pairs), array(out)});
  EXPECT_EQ(out, expected);
  EXPECT_TRUE(has(caller.explanations, kAhead));
  EXPECT_FALSE(has(caller.explanations, "for any arguments"));
}

TEST_F(Bundles, SourceAloneSaysWhatToInstall) {
  const ScopedEnv path("PATH", "/nonexistent");
  const ScopedEnv unset("PP_CC", std::nullopt);
  const std::string bundle = make_bundle(load(nullptr, sample_source()), {});
  EXPECT_TRUE(
      has(failure_of([&] { explain(Compilers::kPresent, bundle, "tbb"); }), "apt install gcc"));
}

TEST_F(Bundles, RunWithACompilerThatFails) {
  const TempDir folder;
  const ScopedEnv cache("PP_CACHE_DIR", folder.path());
  const ContextHandle context = make_context(Compilers::kPresent);
  const ModuleHandle bundled = load(context, baseline_bundle());
  const ModuleHandle source =
      load(context,
           "int last(int n) { int k = 1; for (int i = 0; i < n; i++) k = k * 3 % 7; return k; }");
  const ScopedEnv nowhere("TMPDIR", folder / "missing");
  const std::string explanations = expect_right_results(bundled, "tbb");
  EXPECT_TRUE(has(explanations, "for any arguments"));
  EXPECT_FALSE(has(explanations, "interpreted"));

  Caller caller{source.get(), "tbb"};
  EXPECT_EQ(caller.call("last", {scalar(PP_TYPE_I32, 4)}), 4);
  EXPECT_TRUE(has(caller.explanations, "interpreted"));
}

TEST_F(Bundles, ComeOutTheSameEachTimeAndSurviveBundlingAgain) {
  const ContextHandle context = make_context(Compilers::kPresent);
  const ModuleHandle module = load(context, sample_source());
  EXPECT_TRUE(make_bundle(module, {baseline_target(), baseline_target()}) == baseline_bundle());
  EXPECT_TRUE(make_bundle(load(context, baseline_bundle()), {}) == baseline_bundle());
}

TEST_F(Bundles, EverySampleRunsOnEveryDevice) {
  for (const std::string& sample : samples()) {
    for (const std::string& device : device_ids()) {
      explain(Compilers::kPresent, sample, device.c_str());
    }
    explain(Compilers::kHidden, sample, "reference");
  }
}

TEST_F(Bundles, EverySampleRunsOnAnX86CpuWithNoCompiler) {
  if (baseline_target() != std::string("tbb:x86-64")) {
    GTEST_SKIP() << "the samples hold code for x86-64";
  }
  for (const std::string& sample : samples()) {
    expect_every_loop_from_a_binary(sample, "tbb");
  }
}

TEST_F(Bundles, EverySampleRunsOnHopperWithNoNvrtc) {
  const ContextHandle context = make_context(Compilers::kHidden);
  pp_device* device = nullptr;
  pp_device_info info = PP_INIT(pp_device_info);
  if (pp_context_find_device(context.get(), "cuda", &device) != PP_OK ||
      pp_device_get_info(device, &info) != PP_OK || info.target != std::string("sm_90")) {
    GTEST_SKIP() << "this machine has no sm_90 card";
  }
  EXPECT_STRNE(info.no_compiler, "");
  for (const std::string& sample : samples()) {
    expect_every_loop_from_a_binary(sample, "cuda");
  }
}

TEST_F(Bundles, GeneralVariantsServeACompilerThatChoosesOtherwise) {
  expect_every_loop_from_a_binary(altered(baseline_bundle(), "\"choice\":\"1", "\"choice\":\"0"),
                                  "tbb");
}

TEST_F(Bundles, CodeThatDoesNotFitIsNeverRun) {
  const std::string level = baseline_target() + std::string_view("tbb:").size();
  for (const auto& [from, to] :
       {std::pair<std::string, std::string>("\177ELF", "\177elf"),
        {"\"target\":\"" + level, "\"target\":\"" + std::string(level.size(), '?')},
        {"\"plugin\":\"tbb", "\"plugin\":\"omp"},
        {"; inputs", "; INPUTS"}}) {
    SCOPED_TRACE(to);
    const std::string bundle = altered(baseline_bundle(), from, to);
    EXPECT_FALSE(has(explain(Compilers::kPresent, bundle, "tbb"), kAhead));
    EXPECT_TRUE(
        has(failure_of([&] { explain(Compilers::kHidden, bundle, "tbb"); }), "no C compiler"));
  }
}

TEST_F(Bundles, CautiousCodeKeepsWhatAnalysisFound) {
  const std::string source = read_file(source_dir() / "tests/bundle/offsets.c");
  const ModuleHandle module =
      load(make_context(Compilers::kHidden),
           make_bundle(load(make_context(Compilers::kPresent), source), {baseline_target()}));
  Caller caller{module.get(), "tbb"};
  constexpr int kSize = 64;
  const pp_value size = scalar(PP_TYPE_I32, kSize);
  std::vector<int> x = random_numbers(kSize);
  x.back() = 1;
  // The safe offset comes first, so that what is remembered of it cannot serve the other.
  for (int offset : {0, 1}) {
    std::vector<int> a = random_numbers(std::size_t{kSize} * kSize);
    std::vector<int> serial = a;
    caller.call("smear", {size, size, array({&offset, 1}), array(a), array(x), array(x)});
    smear(kSize, kSize, &offset, serial.data(), x.data(), x.data());
    EXPECT_EQ(a, serial) << offset;

    const std::string failure = failure_of([&] {
      const std::int64_t sum =
          caller.call("gather", {size, array({&offset, 1}), array(x), array(x)});
      EXPECT_EQ(sum, offset == 0 ? gather(kSize, &offset, x.data(), x.data()) : 0);
    });
    EXPECT_EQ(bool(has(failure, "an index of 'a' was out of range")), offset == 1) << failure;
  }
}

TEST_F(Bundles, ABadTargetIsNamed) {
  const ModuleHandle module = load(make_context(Compilers::kPresent), sample_source());
  for (const auto& row : {std::pair("sm_90", "PLUGIN:ARCHITECTURE"),
                          {"", "PLUGIN:ARCHITECTURE"},
                          {"tbb:", "PLUGIN:ARCHITECTURE"},
                          {"../plugins/tbb:native", "PLUGIN:ARCHITECTURE"},
                          {"quantum:q1", "no quantum.so"},
                          {"tbb:native -o x", "the targets are"}}) {
    EXPECT_TRUE(has(failure_of([&] { make_bundle(module, {row.first}); }), row.second));
  }
  const ModuleHandle masked = load(make_context(Compilers::kHidden), sample_source());
  EXPECT_TRUE(has(failure_of([&] { make_bundle(masked, {"opencl:any"}); }), "is masked"));
  const ScopedEnv no_cc("PP_CC", "/nonexistent/cc");
  EXPECT_TRUE(has(failure_of([&] { make_bundle(module, {"tbb:native"}); }), "no C compiler"));
  EXPECT_TRUE(has(failure_of([] { make_bundle(load(nullptr, sample_source()), {"tbb:native"}); }),
                  "context"));
}

TEST_F(Bundles, PprunKnowsOneByItsContentAndCompilesNothing) {
  const TempDir folder;
  const ScopedEnv cache("PP_CACHE_DIR", folder / "cache");
  const std::filesystem::path bin = build_dir() / "bin";
  const ProcessResult made =
      run_process({bin / "ppcc", source_dir() / "tests/bundle/sample.c", "weigh_rows", "--target",
                   "tbb:native", "-o", folder / "renamed.c"});
  ASSERT_EQ(made.status, 0) << made;
  const auto run = [&](const char* device) {
    return run_process({bin / "pprun", folder / "renamed.c", "weigh_rows", "rows=33", "columns=7",
                        "matrix=random:231", "weights=random:33", "--json", "--device", device})
        .out;
  };
  const std::string expected = run("reference");
  const std::string actual = run("tbb");
  ASSERT_TRUE(has(expected, "\"result\""));
  EXPECT_EQ(actual.substr(0, actual.find(',')), expected.substr(0, expected.find(',')));
  EXPECT_TRUE(has(actual, "\"compiles\":0"));
}

}  // namespace
}  // namespace pp::test
