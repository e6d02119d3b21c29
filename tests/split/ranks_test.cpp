// pprun-mpi and libperfport-mpi.
#include <algorithm>

#include "split_test.hpp"

namespace pp::test {
namespace {

class Ranks : public RanksTest {
 protected:
  // The job ended with one line of ours, and changed no file.
  testing::AssertionResult ended(const ProcessResult& result, int status,
                                 const Words& causes) const {
    if (result.err.find("error:") != result.err.rfind("error:") ||
        read_file(folder_ / "u.npy") != "earlier") {
      return testing::AssertionFailure() << result;
    }
    return refused(result, status, causes);
  }

  void SetUp() override {
    RanksTest::SetUp();
    write_file(folder_ / "u.npy", "earlier");
  }

  // Rank 1 of three gets other arguments than the rest.
  Words with_odd_one(const Case& odd) const {
    const auto part = [&](const Case& call) {
      return Words{"-np", "1", tool("pprun-mpi")} + drop_first(command(call, {"tbb"}));
    };
    return mpirun() + part(plate_) + Words{":"} + part(odd) + Words{":"} + part(plate_);
  }

  static Words drop_first(const Words& words) { return {words.begin() + 1, words.end()}; }

  const Case plate_ = {"", "heat.stencil", "run steps=300 u=random:90x2048", {"u"}};
};

TEST_F(Ranks, ReadTheirSlabsOfFilesInEitherOrder) {
  std::vector<double> values(size_t{41} * 37);
  std::ranges::generate(values,
                        [next = 0]() mutable { return (next = (next * 29 + 7) % 101) * 0.125; });
  for (const bool is_fortran_order : {false, true}) {
    save_bytes("in.npy", "<f8", "41, 37", bytes_of(values), is_fortran_order);
    const Case call = {"", "heat.stencil", "run steps=7 u=in.npy", {"u"}};
    EXPECT_TRUE(is_as_reference(call, start(call, {"tbb", 3})));
  }
}

TEST_F(Ranks, WriteAPicture) {
  const Case call = {"", "fractal.c", "fractal height=50 width=40 rgb=zeros:50x40x3"};
  ASSERT_TRUE(succeeded(start(call, {"tbb", 3}, {"--out", "rgb=ranks.png"})));
  ASSERT_TRUE(succeeded(start(call, {"reference"}, {"--out", "rgb=alone.png"})));
  EXPECT_EQ(read_file(folder_ / "ranks.png"), read_file(folder_ / "alone.png"));
}

TEST_F(Ranks, VerifyTuneAndRepeat) {
  const Case call = {"", "loops.c", "heat n=40 m=41 steps=6 a=random:40x41 b=random:40x41"};
  const ProcessResult result =
      start(call, {"tbb", 2}, {"--verify", "--tune", "--repeat", "2", "--explain"});
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(contains(result.out, "an ordinary call gives the same"));
  EXPECT_TRUE(contains(result.out, "split among 2 ranks"));
}

TEST_F(Ranks, ShareOutTheGpusAndOneFaultEndsAll) {
  const ScopedEnv fault("PACED_FAULT", "0,0,9,0");
  EXPECT_TRUE(ended(start(plate_, {"paced", 4}), 1,
                    {"paced:2", "the paced device has failed", "(on rank 2)"}));
}

TEST_F(Ranks, OneThatCannotReadItsFileEndsAll) {
  EXPECT_TRUE(ended(start(with_odd_one({"", "heat.stencil", "run steps=300 u=absent.npy", {"u"}})),
                    1, {"rank 1: u=absent.npy: cannot open"}));
}

TEST_F(Ranks, MustMakeTheSameCall) {
  EXPECT_TRUE(
      ended(start(with_odd_one({"", "heat.stencil", "run steps=301 u=random:90x2048", {"u"}})), 1,
            {"rank 1 differs from rank 0 in a scalar"}));
}

TEST_F(Ranks, AMistakeOfAllIsReportedOnce) {
  EXPECT_TRUE(ended(start(plate_, {"tbb", 3}, {"rate=fast"}), 2, {"takes a number"}));
  EXPECT_TRUE(
      ended(start({"", "loops.c", "red_black n=50 m=30 steps=1 u=zeros:40x30", {"u"}}, {"tbb", 3}),
            1, {"'u' is too short"}));
  EXPECT_TRUE(ended(start(plate_, {"reference", 2}), 1, {"the reference runs in one process"}));
}

// The limit on file size lets only the first rank's slab through.
TEST_F(Ranks, AFailedWriteLeavesNoPartOfAFile) {
  const Case call = {"", "heat.stencil", "run steps=0 u=zeros:4096x4096", {"u"}};
  const Words limited = {
      "-np", "2", "sh", "-c", R"(ulimit -f 80000; exec "$@")", "sh", tool("pprun-mpi")};
  EXPECT_TRUE(ended(start(mpirun() + limited + drop_first(command(call, {"tbb"}))), 1,
                    {"rank 1: --out u=u.npy: cannot write"}));
}

TEST_F(Ranks, NoneHoldsTheWholeGrid) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's own memory would count";
#endif
  constexpr uint64_t kFieldBytes = uint64_t{256} << 20;
  ASSERT_TRUE(succeeded(start({"", "heat.stencil", "run steps=0 u=random:8192x8192"}, {"tbb"},
                              {"--out", "u=in.npy"})));
  const ScopedEnv tuning("PP_TUNING", "off");
  const ProcessResult result =
      start({"", "heat.stencil", "run steps=16 u=in.npy", {"u"}}, {"tbb", 4},
            {"--checkpoint", "state", "--checkpoint-every", "16"});
  ASSERT_TRUE(succeeded(result));
  EXPECT_GT(result.peak_bytes, kFieldBytes / 4);
  EXPECT_LT(result.peak_bytes, 2 * kFieldBytes / 4 + 100'000'000);
}

TEST_F(Ranks, AnApplicationPassesItsCommunicatorAndSlabs) {
  EXPECT_TRUE(succeeded(start(mpirun() + Words{"-np", "4", build_dir() / "tests/mpi-application",
                                               source_dir() / "tests/split/kernels/loops.c"})));
}

TEST_F(Ranks, TheExampleAgreesWithItself) {
  const ProcessResult result =
      start(mpirun() + Words{"-np", "3", build_dir() / "examples/mpi-halo"});
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(contains(result.out, "3 ranks: the two ways agree"));
}

}  // namespace
}  // namespace pp::test
