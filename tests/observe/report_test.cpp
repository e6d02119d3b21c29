// What a call's report says, on devices whose times are made up.
#include <perfport/perfport.hpp>

#include "runtime/fixture.hpp"

namespace pp::test {
namespace {

constexpr double kLaunchSeconds = 0.5;

class Reports : public Runtime {
 protected:
  void SetUp() override {
    mock_.clock = [](const MockWork& work) { return work.group_size == 0 ? 0 : kLaunchSeconds; };
    start_controlled({"c_gpu", "c_cpu"});
    module_.emplace(Context(context_.get()), source_dir() / "tests/observe/kernels/loops.c");
  }

  Module on(const char* device, uint32_t flags = PP_CALL_EXPLAIN | PP_CALL_TIME_LOOPS) {
    return module_->on(device).reporting(report_, flags);
  }

  static void scale(const Module& module, int n, int steps) {
    std::vector<float> a(n, 2);
    module.function<void(int, int, float*)>("scale")(n, steps, a);
    EXPECT_EQ(a, std::vector<float>(n, 2));
  }

  pp_candidate candidate(size_t loop, std::string_view device) {
    for (size_t i = 0;; ++i) {
      if (report_.candidate(loop, i).device == device) {
        return report_.candidate(loop, i);
      }
    }
  }

  std::optional<Module> module_;
  Report report_;
};

TEST_F(Reports, TellOneStoryOfALoopThatMoves) {
  constexpr int kCount = 1'000'003;
  scale(on("c_cpu"), kCount, 3);
  scale(on("c_gpu"), kCount, 5);
  ASSERT_EQ(report_.count_loops(), 2);
  const pp_loop_report first = report_.loop(0);
  const pp_loop_report second = report_.loop(1);
  EXPECT_STREQ(first.device, "c_cpu:0");
  EXPECT_EQ(first.line, second.line);
  EXPECT_EQ(first.explained_launch, 0) << "one explanation is enough while nothing changes";
  EXPECT_EQ(first.bytes_moved, 0);
  EXPECT_EQ(second.first_launch, 3);
  EXPECT_EQ(second.launches, 5);
  EXPECT_EQ(second.bytes_moved, kCount * sizeof(float));
  EXPECT_DOUBLE_EQ(second.seconds, 5 * kLaunchSeconds);
  EXPECT_EQ(second.bytes, 5.0 * kCount * 2 * sizeof(float));
  EXPECT_EQ(second.ceiling, PP_CEILING_MEMORY);
  EXPECT_DOUBLE_EQ(second.roofline_seconds,
                   second.bytes / Context(context_.get()).device("c_gpu").rates().bytes_per_second);
  EXPECT_EQ(second.resources->registers, 32);
  EXPECT_EQ(second.variants, 1);
  EXPECT_TRUE(contains(second.explanation, second.schedule));
  EXPECT_TRUE(contains(second.schedule, "parallel over 'i'"));

  ASSERT_EQ(second.candidate_count, 2);
  EXPECT_TRUE(candidate(0, "c_cpu:0").chosen);
  EXPECT_TRUE(candidate(1, "c_gpu:0").chosen);
  const pp_candidate loser = candidate(1, "c_cpu:0");
  EXPECT_FALSE(loser.chosen);
  EXPECT_STRNE(loser.reason, "");
  EXPECT_GT(loser.predicted_seconds, 0);
  EXPECT_EQ(loser.samples, 3);
  EXPECT_DOUBLE_EQ(loser.measured_seconds, kLaunchSeconds);
  EXPECT_THROW(report_.candidate(1, 2), Error);
  EXPECT_THROW(report_.candidate(2, 0), Error);
}

TEST_F(Reports, ExplainAMoveInTheMiddleOfATimeLoop) {
  mock_.injection = {"dispatch", 20, PP_ERROR_OUT_OF_MEMORY, Reach::kThatFunction};
  scale(on("auto"), 1001, 50);
  ASSERT_EQ(report_.count_loops(), 2);
  const pp_loop_report after = report_.loop(1);
  EXPECT_EQ(after.first_launch, 20);
  EXPECT_EQ(after.launches, 30);
  EXPECT_GE(after.explained_launch, 20);
  EXPECT_LT(after.explained_launch, 25);
  EXPECT_TRUE(candidate(1, after.device).chosen);
}

TEST_F(Reports, ExplainTheLargestOfSeveralSizes) {
  for (const int n : {10, 5000, 70}) {
    scale(on("c_cpu"), n, 1);
  }
  EXPECT_EQ(report_.loop(0).explained_launch, 1);
  EXPECT_EQ(candidate(0, "c_cpu:0").samples, 0) << "a mean over several sizes says nothing";
}

TEST_F(Reports, NameTheCeilingThatBinds) {
  scale(on("c_gpu", PP_CALL_TIME_LOOPS), 1, 2);
  std::vector<double> a(20'000);
  on("c_cpu", PP_CALL_TIME_LOOPS).function<void(int, double*)>("iterate")(a.size(), a);
  EXPECT_EQ(report_.loop(0).ceiling, PP_CEILING_LAUNCH);
  EXPECT_EQ(report_.loop(1).ceiling, PP_CEILING_FP64);
  EXPECT_EQ(report_.loop(1).candidate_count, 0);
  EXPECT_STREQ(report_.loop(1).explanation, "");
}

TEST_F(Reports, ACallIsARangeAndEachOfItsLaunchesAnEvent) {
  std::map<std::string, int> counts;
  const Subscription subscription(
      Context(context_.get()), [&](const pp_event& event) { ++counts[event.name]; },
      PP_EVENT_RANGE | PP_EVENT_LAUNCH);
  scale(module_->on("c_gpu"), 7, 300);
  EXPECT_OK(pp_context_finish(context_.get()));
  EXPECT_EQ(counts, (std::map<std::string, int>{{"scale", 1}, {"scale, line 4", 300}}));
}

}  // namespace
}  // namespace pp::test
