// Calls of primitives.h and OpenMP's scan, under the features that surround a call.
#include <nlohmann/json.hpp>

#include "split_test.hpp"

namespace pp::test {
namespace {

#ifdef __aarch64__
constexpr const char* kAnyCpu = "tbb:armv8-a";
#else
constexpr const char* kAnyCpu = "tbb:x86-64";
#endif

class Algorithms : public SplitTest {
 protected:
  static Case shuffle(int steps) {
    return {"",
            "sorting.c",
            "shuffle n=20011 keys=random:20011 sums=random:20011 steps=" + std::to_string(steps),
            {"keys", "sums"}};
  }

  nlohmann::json figures(int steps) const {
    const ProcessResult result = start(shuffle(steps), {"paced:0"}, {"--json"});
    EXPECT_TRUE(succeeded(result));
    return nlohmann::json::parse(result.out);
  }

  const Case call_ = shuffle(10);
};

TEST_F(Algorithms, RunOnOneOfSeveralDevices) {
  EXPECT_TRUE(is_as_reference(call_, start(call_, {"paced:0,tbb,paced:1"})));
}

TEST_F(Algorithms, RunOnTheFirstRank) {
  if (!has_mpi()) {
    GTEST_SKIP() << "this build has no MPI";
  }
  EXPECT_TRUE(is_as_reference(call_, start(call_, {"tbb", 3})));
}

TEST_F(Algorithms, LeaveTheirArraysOnTheDeviceAndAreReported) {
  const nlohmann::json few = figures(6);
  const nlohmann::json many = figures(46);
  // Each further sort brings back one index, and far less than an array.
  EXPECT_LT(many["bytes_moved"].get<int>() - few["bytes_moved"].get<int>(), 20011);
  const auto is_the_sort = [](const nlohmann::json& row) {
    return row["line"] == 10 && row["device"] == "paced:0" && row["launches"] == 12;
  };
  EXPECT_EQ(std::count_if(many["loops"].begin(), many["loops"].end(), is_the_sort), 1) << many;
}

TEST_F(Algorithms, GoOnFromACheckpoint) {
  const Words saving = {"--checkpoint", "state", "--checkpoint-every", "7"};
  const auto results = [&](const ProcessResult& result) {
    const std::string outcome = take_outcome(call_, result);
    return outcome.substr(outcome.find("keys has"));
  };
  const std::string whole = results(start(call_, {"tbb"}, saving));
  const ProcessResult again = start(call_, {"paced:0"}, saving);
  EXPECT_TRUE(contains(again.out, "resumed at step 7"));
  EXPECT_EQ(results(again), whole);
}

TEST_F(Algorithms, AreVerifiedAroundAndTraced) {
  const ScopedEnv trace("PP_TRACE", folder_ / "trace.json");
  const ProcessResult result = start(call_, {"tbb"}, {"--verify"});
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(contains(result.out, "an ordinary call gives the same"));
  EXPECT_TRUE(contains(read_file(folder_ / "trace.json"), "sort"));
}

TEST_F(Algorithms, RunFromABundle) {
  ASSERT_TRUE(succeeded(run("ppcc", {source_dir() / "tests/split/kernels/sorting.c", "--fp",
                                     "exact", "--target", kAnyCpu, "-o", "sorting.ppb"})));
  Words words = command(call_, {"tbb"});
  words[1] = "sorting.ppb";
  EXPECT_TRUE(is_as_reference(call_, start(words)));
}

}  // namespace
}  // namespace pp::test
