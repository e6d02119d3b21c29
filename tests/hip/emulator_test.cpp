// The plugin on the emulator, which this program links as an application links ROCm.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

#include <numeric>
#include <random>

#include "hip/fixture.hpp"

namespace pp::test {
namespace {

using Numbers = std::vector<int>;
constexpr int kLanes = 128;

class Emulated : public testing::Test {
 protected:
  Emulated() {
    std::minstd_rand random;
    std::ranges::generate(input_, [&] { return static_cast<int>(random() % 1000); });
  }

  Kernel<int> kernel(const char* entry, uint32_t group_size = kLanes) const {
    Kernel<int> made(context_, entry);
    made.add_source(PP_DIALECT_HIP, source_, entry, group_size);
    return made;
  }

  Numbers run(const Kernel<int>& kernel, const char* device, Launch launch = Launch(kLanes)) const {
    Numbers x = input_;
    lend(
        context_, [&](Slice<int> lent) { kernel(launch.on(context_.device(device)), lent); }, x);
    return x;
  }

  Kernel<int> from_binary(const std::string& binary, const char* target) const {
    const Program program(
        context_, {sizeof(pp_program_desc), PP_DIALECT_HIP, binary.data(), binary.size(), target});
    const pp_step step{.struct_size = sizeof step,
                       .kind = PP_STEP_DISPATCH,
                       .program = program.get(),
                       .entry = "reverse",
                       .group_size = {kLanes}};
    Kernel<int> made(context_, "reverse");
    made.add_plan({sizeof(pp_plan), "binary", PP_DIALECT_HIP, nullptr, 0, &step, 1});
    return made;
  }

  Numbers reversed() const { return {input_.rbegin(), input_.rend()}; }

  const ScopedEnv rocm_{"ROCM_PATH", emulator_dir()};
  const std::string source_ = read_file(kernel_file("lanes.hip"));
  Context context_;
  Numbers input_ = Numbers(kLanes);
};

TEST_F(Emulated, DescribesBothCards) {
  const pp_device_info wide = context_.device("hip:0").info();
  EXPECT_STREQ(wide.target, "gfx90a:sramecc+:xnack-");
  EXPECT_STREQ(wide.driver, "HIP 6.3.42134");
  const std::vector<std::string> loads(wide.binary_targets,
                                       wide.binary_targets + wide.binary_target_count);
  EXPECT_EQ(loads, (std::vector<std::string>{"gfx90a:sramecc+:xnack-", "gfx90a:xnack-",
                                             "gfx90a:sramecc+", "gfx90a"}));
  EXPECT_EQ(context_.device("hip:0").capability(PP_CAP_SUBGROUP_WIDTH), 64);
  EXPECT_EQ(context_.device("hip:1").capability(PP_CAP_SUBGROUP_WIDTH), 32);
  EXPECT_NE(wide.hardware, context_.device("hip:1").info().hardware);
}

TEST_F(Emulated, ShufflesAcross64LanesOnlyWhereAWavefrontHasThem) {
  Numbers sums(64, std::accumulate(input_.begin(), input_.begin() + 64, 0));
  sums.resize(kLanes, std::accumulate(input_.begin() + 64, input_.end(), 0));
  EXPECT_EQ(run(kernel("sum_across_64"), "hip:0"), sums);
  EXPECT_TRUE(fails([&] { run(kernel("sum_across_64"), "hip:1"); }, PP_ERROR_DEVICE,
                    "line 4 leaves a wavefront of 32"));
}

TEST_F(Emulated, FindsAShuffleThatAssumesAWarp) {
  EXPECT_EQ(run(kernel("shuffle_in_a_warp"), "hip:1")[0], input_[1]);
  EXPECT_TRUE(fails([&] { run(kernel("shuffle_in_a_warp"), "hip:0"); }, PP_ERROR_DEVICE,
                    "not all lanes reach the shuffle"));
}

TEST_F(Emulated, FindsBarriersThatAreMissingOrMissed) {
  EXPECT_EQ(run(kernel("reverse"), "hip:0"), reversed());
  EXPECT_NE(run(kernel("reverse_without_barrier"), "hip:0"), reversed());
  EXPECT_TRUE(fails([&] { run(kernel("barrier_in_a_wavefront"), "hip:0"); }, PP_ERROR_DEVICE,
                    "not all lanes reach the barrier"));
}

TEST_F(Emulated, LeavesTheApplicationsDeviceAndLastErrorAlone) {
  ASSERT_EQ(hipSetDevice(1), hipSuccess);
  EXPECT_EQ(run(kernel("reverse"), "hip:0"), reversed());
  EXPECT_TRUE(fails([&] { run(kernel("absent"), "hip:0"); }, PP_ERROR_NOT_FOUND, "'absent'"));
  int current = 0;
  EXPECT_EQ(hipGetDevice(&current), hipSuccess);
  EXPECT_EQ(current, 1);
  EXPECT_EQ(hipGetLastError(), hipSuccess);
  ASSERT_EQ(hipSetDevice(0), hipSuccess);
}

TEST_F(Emulated, RefusesALaunchThatTheRuntimeWouldGetWrongAndGoesOn) {
  EXPECT_TRUE(fails([&] { run(kernel("add"), "hip:0"); }, PP_ERROR_INVALID_ARGUMENT,
                    "the 2 parameters of 'add'"));
  EXPECT_TRUE(fails([&] { run(kernel("sum_across_64", 256), "hip:0"); }, PP_ERROR_UNSUPPORTED,
                    "groups of up to 128"));
  EXPECT_TRUE(fails([&] { run(kernel("reverse"), "hip:0", Launch(uint64_t{1} << 32)); },
                    PP_ERROR_UNSUPPORTED, "2^32 lanes"));
  const std::string cut = compile("gfx90a", source_).substr(0, 2000);
  EXPECT_TRUE(fails([&] { run(from_binary(cut, "gfx90a"), "hip:0"); }, PP_ERROR_UNSUPPORTED,
                    "not a whole HIP code object"));
  EXPECT_EQ(run(kernel("reverse"), "hip:0"), reversed());
}

TEST_F(Emulated, RunsOnlyBinariesWithoutHiprtc) {
  const std::string binary = compile("gfx90a", source_);
  const TempDir bare;
  write_file(bare / "lib/libamdhip64.so.6", read_file(emulator_dir() / "lib/libamdhip64.so.6"));
  const ScopedEnv rocm("ROCM_PATH", bare.path());
  const ScopedEnv cache("PP_CACHE_DIR", bare / "cache");
  context_ = Context();
  const std::string advice = context_.device("hip:0").info().no_compiler;
  EXPECT_NE(advice.find("hiprtc, was not found; install it"), std::string::npos) << advice;
  EXPECT_EQ(run(from_binary(binary, "gfx90a"), "hip:0"), reversed());
  EXPECT_THROW(run(from_binary(binary, "gfx90a"), "hip:1"), Error);
  EXPECT_THROW(run(kernel("reverse"), "hip:0"), Error);
}

TEST_F(Emulated, NamesARocmThatCannotBeLoaded) {
  const TempDir broken;
  write_file(broken / "lib/libamdhip64.so.6", "");
  const ScopedEnv rocm("ROCM_PATH", broken.path());
  EXPECT_TRUE(fails([] { Context().device("hip"); }, PP_ERROR_NO_DEVICE,
                    "cannot load " + (broken / "lib/libamdhip64.so.6").string()));
}

TEST_F(Emulated, SurvivesAHiprtcThatHangsOrQuits) {
  EXPECT_TRUE(fails([&] { compile("gfx90a", source_, 0, {"--exit"}); }, PP_ERROR_COMPILE,
                    "stopped without an answer"));
  const ScopedEnv timeout("PP_HIP_TIMEOUT", "1");
  EXPECT_TRUE(fails([&] { compile("gfx90a", source_, 0, {"--hang"}); }, PP_ERROR_COMPILE,
                    "did not finish in time"));
}

// In a new process, since the runtime starts only once.
TEST_F(Emulated, DoesNotStartARuntimeThatWouldAbortBesideClang) {
  if (!std::filesystem::exists("/usr/lib/llvm-15/lib/libclang-cpp.so.15")) {
    GTEST_SKIP() << "needs the clang of Debian 12's PoCL";
  }
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto start = [&] {
    dlopen("libclang-cpp.so.15", RTLD_NOW);
    std::fputs(pp_device_start(context_.device("hip:0").get()) != PP_OK ? pp_last_error() : "",
               stderr);
    _exit(0);
  };
  EXPECT_EXIT(start(), testing::ExitedWithCode(0), "would abort a program that has loaded");
}

class Sharing : public Emulated {
 protected:
  Sharing() {
    EXPECT_EQ(hipMalloc(reinterpret_cast<void**>(&memory_), kBytes), hipSuccess);
    EXPECT_EQ(hipStreamCreateWithFlags(&stream_, hipStreamDefault), hipSuccess);
  }

  ~Sharing() override {
    EXPECT_EQ(hipStreamDestroy(stream_), hipSuccess);
    EXPECT_EQ(hipFree(memory_), hipSuccess);
  }

  void import(const char* device, int* pointer, size_t count) const {
    lend(
        context_.device(device), [](Slice<int>) {}, NativeSpan(pointer, count));
  }

  static constexpr size_t kBytes = kLanes * sizeof(int);
  int* memory_ = nullptr;
  hipStream_t stream_ = nullptr;
};

TEST_F(Sharing, WorksOnTheApplicationsMemoryInItsStreamsOrder) {
  const Device device = context_.device("hip:0");
  Numbers output(kLanes);
  ASSERT_EQ(hipMemcpyAsync(memory_, input_.data(), kBytes, hipMemcpyDefault, stream_), hipSuccess);
  const auto reverse = [&](Slice<int> x) { kernel("reverse")(Launch(kLanes).on(device), x); };
  lend(Stream(device, stream_), reverse, NativeSpan(memory_, kLanes));
  ASSERT_EQ(hipMemcpyAsync(output.data(), memory_, kBytes, hipMemcpyDefault, stream_), hipSuccess);
  ASSERT_EQ(hipStreamSynchronize(stream_), hipSuccess);
  EXPECT_EQ(output, reversed());
  EXPECT_EQ(context_.statistics().bytes_moved, 0U);
}

TEST_F(Sharing, RefusesWhatTheDeviceCannotUse) {
  constexpr pp_status kInvalid = PP_ERROR_INVALID_ARGUMENT;
  import("hip:0", memory_ + 1, kLanes - 1);
  EXPECT_TRUE(fails([&] { import("hip:0", memory_ + 1, kLanes); }, kInvalid, "pass the end"));
  EXPECT_TRUE(fails([&] { import("hip:1", memory_, kLanes); }, kInvalid, "belongs to hip:0"));
  EXPECT_TRUE(fails([&] { import("hip:0", input_.data(), 1); }, kInvalid, "pp_buffer_borrow"));
  EXPECT_TRUE(fails([&] { Stream(context_.device("hip:1"), stream_).hand_over(); }, kInvalid,
                    "another card"));
}

}  // namespace
}  // namespace pp::test
