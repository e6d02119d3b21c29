// What the language suite cannot see of a replayed time loop: its graphs, reports and failures.
#include <perfport/compiler.h>

#include "runtime/fixture.hpp"

namespace pp::test {
namespace {

constexpr int kLength = 9;

class TimeLoop : public Runtime {
 protected:
  TimeLoop() {
    start_controlled({"c_gpu"});
    const std::string path = source_dir() / "tests/replay/loops.c";
    const pp_module_desc desc{.struct_size = sizeof desc, .path = path.c_str()};
    check(pp_module_load(context_.get(), &desc, &module_));
    check(pp_report_create(&call_.report));
    for (const unsigned i : {0, 1}) {
      expected_[i] = random_bytes(kLength * sizeof(uint32_t), i);
      buffers_[i] = make_buffer(expected_[i]);
    }
  }
  ~TimeLoop() override {
    pp_report_release(call_.report);
    pp_module_release(module_);
  }

  pp_status call(const char* name, int64_t steps) {
    pp_function* function = nullptr;
    check(pp_module_find_function(module_, name, &function));
    const pp_value arguments[] = {{PP_VALUE_SCALAR, PP_TYPE_I32, {.scalar = {kLength}}},
                                  {PP_VALUE_SCALAR, PP_TYPE_I64, {.scalar = {steps}}},
                                  {PP_VALUE_BUFFER, PP_TYPE_U32, {.buffer = whole(buffers_[0])}},
                                  {PP_VALUE_BUFFER, PP_TYPE_U32, {.buffer = whole(buffers_[1])}}};
    pp_call_desc desc = call_;
    desc.arguments = arguments;
    return pp_function_call(function, &desc, nullptr);
  }

  void expect_trips(uint32_t steps, bool is_varying) {
    for (uint32_t t = 0; t < steps; t++) {
      auto* out = reinterpret_cast<uint32_t*>(expected_[1 - t % 2].data());
      const auto* in = reinterpret_cast<const uint32_t*>(expected_[t % 2].data());
      for (int i = 0; i < kLength; i++) {
        out[i] = 3 * out[i] + in[i] + (is_varying ? t : 0);
      }
    }
    EXPECT_EQ(read(whole(buffers_[0])), expected_[0]);
    EXPECT_EQ(read(whole(buffers_[1])), expected_[1]);
  }

  pp_loop_report first_loop() {
    pp_loop_report loop = PP_INIT(pp_loop_report);
    check(pp_report_get_loop(call_.report, 0, &loop));
    return loop;
  }

  pp_module* module_ = nullptr;
  pp_call_desc call_{.struct_size = sizeof call_, .argument_count = 4, .device = "c_gpu"};
  std::array<Handle<pp_buffer>, 2> buffers_;
  std::array<Bytes, 2> expected_;
};

TEST_F(TimeLoop, RunsAsGraphsAndReportsEveryLaunch) {
  EXPECT_OK(call("constant", 2001));
  expect_trips(2001, false);
  EXPECT_EQ(count("c_gpu graph update"), 0);
  EXPECT_OK(call("varying", 1001));
  expect_trips(1001, true);
  EXPECT_LT(mock_.calls["dispatch"], 200);
  EXPECT_EQ(statistics().launches, 3002);
  EXPECT_EQ(first_loop().launches, 3002);
}

TEST_F(TimeLoop, AShortOneGetsAGraphWhenItIsCalledAgain) {
  EXPECT_OK(call("constant", 10));
  expect_trips(10, false);
  EXPECT_EQ(count("c_gpu graph create"), 0);
  for (int i = 0; i < 5; i++) {
    EXPECT_OK(call("constant", 10));
    expect_trips(10, false);
  }
  EXPECT_EQ(count("c_gpu graph create"), 1);
  EXPECT_EQ(count("c_gpu graph launch"), 5);
}

TEST_F(TimeLoop, TheTripsBeforeTheHostsErrorTakeEffect) {
  EXPECT_NE(call("divides", 99), PP_OK);
  EXPECT_TRUE(contains(pp_last_error(), "division by zero"));
  expect_trips(50, true);
}

TEST_F(TimeLoop, AFailedLaunchNamesItsOwnLoop) {
  for (const auto& [nth, line] : {std::pair{0, "loops.c:4:"}, {1, "loops.c:40:"}}) {
    mock_.calls.clear();
    mock_.injection = {"dispatch", nth, PP_ERROR_INVALID_ARGUMENT};
    EXPECT_TRUE(fails(call("takes_turns", 99), PP_ERROR_INVALID_ARGUMENT, line));
  }
}

TEST_F(TimeLoop, CanBeCancelledAndClaimsNoTripThatHasNotBeenLaunched) {
  struct Seen {
    uint64_t done = 0;
    uint64_t total = 0;
  } seen;
  call_.progress_user = &seen;
  call_.progress = [](void* user, uint32_t, uint64_t done, uint64_t total) {
    static_cast<Seen*>(user)->done = done;
    static_cast<Seen*>(user)->total = total;
    return 1;
  };
  constexpr int64_t kEndless = 1'000'000'000'000;
  EXPECT_TRUE(fails(call("constant", kEndless), PP_ERROR_CANCELLED, "cancelled"));
  EXPECT_EQ(seen.total, kEndless);
  EXPECT_LE(seen.done, statistics().launches);
  EXPECT_GE(seen.done + 1000, statistics().launches);
}

TEST_F(TimeLoop, ExplainsThatItIsReplayedOrWhyNot) {
  call_.flags = PP_CALL_EXPLAIN;
  EXPECT_OK(call("constant", 99));
  EXPECT_TRUE(contains(first_loop().explanation, "replayed in rounds of 2 launches\n"));
  EXPECT_OK(call("pokes", 9));
  EXPECT_TRUE(contains(first_loop().explanation, "not replayed: the host stores into an array"));

  const int graphs = count("c_gpu graph launch");
  call_.flags |= PP_CALL_TIME_LOOPS;
  EXPECT_OK(call("constant", 99));
  EXPECT_TRUE(contains(first_loop().explanation, "when loops are not being timed"));
  EXPECT_EQ(count("c_gpu graph launch"), graphs);
}

}  // namespace
}  // namespace pp::test
