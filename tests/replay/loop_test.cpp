// pp_launch_loop, against the same launches on the host.
#include <perfport/loop.h>
#include <perfport/observe.h>

#include <deque>
#include <thread>

#include "runtime/fixture.hpp"

namespace pp::test {
namespace {

// A round over `arrays` buffers, in which each is mixed into the next.
struct Ring {
  void add(pp_kernel* kernel, size_t to, size_t from, pp_device* device) {
    launches.emplace_back(whole(buffers[to]), whole(buffers[from]), device, 7 + to);
    steps.push_back({kernel, &launches.back().desc});
  }

  pp_status run(uint64_t count, bool is_varying = false) {
    table.clear();
    for (uint64_t k = 0; k < count; ++k) {
      table.push_back({.k = is_varying ? k * k : launches[k % steps.size()].scalars.k});
    }
    reported = 0;
    const pp_loop_desc desc{.struct_size = sizeof desc,
                            .steps = steps.data(),
                            .step_count = steps.size(),
                            .launch_count = count,
                            .scalars = is_varying ? table.data() : nullptr,
                            .launched =
                                [](void* user, size_t, pp_device*, uint64_t more) {
                                  auto& ring = *static_cast<Ring*>(user);
                                  ring.reported += more;
                                  return ring.reported < ring.enough
                                             ? pp_status{PP_OK}
                                             : pp_fail(PP_ERROR_CANCELLED, "enough");
                                },
                            .user = this};
    const pp_status status = pp_launch_loop(&desc);
    for (uint64_t k = 0; k < reported; ++k) {
      Bytes& out = model[(k + 1) % model.size()];
      for (int time = 0; time < mixes; ++time) {
        run_mock_kernel(true, out.data(), model[k % model.size()].data(), table[k], out.size());
      }
    }
    return status;
  }

  void expect_model() const {
    for (size_t i = 0; i < model.size(); ++i) {
      EXPECT_EQ(read(whole(buffers[i])), model[i]) << "buffer " << i;
    }
  }

  std::vector<Handle<pp_buffer>> buffers;
  std::vector<Bytes> model;
  std::deque<MockLaunch> launches;
  std::vector<pp_loop_step> steps;
  std::vector<MockScalars> table;
  int mixes = 1;  // in each launch
  uint64_t reported = 0;
  uint64_t enough = UINT64_MAX;
};

class Loop : public Runtime {
 protected:
  void begin(const Names& plugins = {"gpu"}, uint64_t memory_limit = 0) {
    start_controlled(plugins, {.memory_limit = memory_limit});
    kernel_ = make_kernel("mix");
  }
  void begin_afresh() {
    open();
    kernel_ = make_kernel("mix");
  }

  Ring make_ring(size_t arrays, const char* on = "gpu", size_t size = 33) {
    Ring ring;
    for (size_t i = 0; i < arrays; ++i) {
      ring.buffers.push_back(make_buffer(ring.model.emplace_back(random_bytes(size, ++seed_))));
    }
    for (size_t i = 0; i < arrays; ++i) {
      ring.add(kernel_.get(), (i + 1) % arrays, i, device(on));
    }
    return ring;
  }

  static void run_and_check(Ring& ring, uint64_t count, bool is_varying = false) {
    EXPECT_OK(ring.run(count, is_varying));
    EXPECT_EQ(ring.reported, count);
    ring.expect_model();
  }

  Handle<pp_kernel> kernel_;
  unsigned seed_ = 0;
};

TEST_F(Loop, MeansItsLaunchesOnEveryKindOfDevice) {
  begin({"gpu", "far", "cpu"});
  uint64_t launches = 0;
  for (const char* on : {"gpu", "far", "cpu", "auto"}) {
    for (const size_t arrays : {2, 3, 37}) {
      Ring ring = make_ring(arrays, on);
      for (const uint64_t count : {0, 1, 5, 6, 7, 100, 203}) {
        SCOPED_TRACE(testing::Message() << on << ", " << arrays << " arrays, " << count);
        run_and_check(ring, count);
        run_and_check(ring, count, true);
        launches += 2 * count;
      }
    }
  }
  EXPECT_EQ(statistics().launches, launches);
}

TEST_F(Loop, KeepsItsGraphAndUpdatesOnlyWhatChanged) {
  begin();
  Ring ring = make_ring(2);
  run_and_check(ring, 2 + 32 * 8);
  run_and_check(ring, 2 + 32);
  EXPECT_EQ(mock_.calls["dispatch"], 4);
  EXPECT_EQ(count("gpu graph create"), 1);
  EXPECT_EQ(count("gpu graph update"), 0);
  ring.launches[0].scalars.k++;
  run_and_check(ring, 2 + 32 * 2, true);
  EXPECT_EQ(count("gpu graph create"), 1);
  EXPECT_GE(count("gpu graph update"), 32);
}

TEST_F(Loop, PlacementsReviewsFallBetweenWholeGraphs) {
  begin();
  Ring ring = make_ring(2);
  run_and_check(ring, 20000);
  EXPECT_EQ(count("gpu graph create"), 1);
  EXPECT_LT(mock_.calls["dispatch"], 100);
}

TEST_F(Loop, MakesNoGraphThatWouldNotRepay) {
  begin();
  Ring ring = make_ring(2);
  run_and_check(ring, 20);
  for (MockLaunch& launch : ring.launches) {
    launch.desc.work.operations = kLongWork;
  }
  run_and_check(ring, 200);
  EXPECT_EQ(count("gpu graph create"), 0);
}

// The mock aborts if a graph that names freed memory or code is launched.
TEST_F(Loop, NeverLaunchesAStaleGraphAndKeepsFew) {
  begin({"gpu"}, 4096);
  for (size_t i = 0; i < 80; ++i) {
    if (i % 8 == 7) {
      kernel_ = make_kernel("mix");
    }
    Ring ring = make_ring(2, "gpu", i % 2 == 0 ? 600 : 2000);
    run_and_check(ring, 66);
  }
  EXPECT_EQ(count("gpu graph launch"), 160);

  const int64_t live = mock_.live_objects;
  for (size_t arrays = 2; arrays < 5; ++arrays) {
    Ring ring = make_ring(arrays);
    for (uint64_t count = 4; count < 40; ++count) {
      run_and_check(ring, count);
      run_and_check(ring, count);
    }
  }
  EXPECT_LE(mock_.live_objects, live + 64 + 9);
}

TEST_F(Loop, RunsLaunchByLaunchIfARoundDoesNotFitOrSpansDevices) {
  begin({"gpu", "cpu"}, 2500);
  Ring large = make_ring(3, "gpu", 1000);
  run_and_check(large, 100);
  EXPECT_LE(mock_.peak_bytes[0], 2500);
  Ring split = make_ring(2);
  split.launches[1].desc.device = device("cpu");
  run_and_check(split, 100);
  EXPECT_EQ(count("gpu graph launch"), 0);
}

TEST_F(Loop, SharesScratchAndRunsPlansThatNoGraphCanHold) {
  begin();
  kernel_ = with_plan({step(PP_STEP_COPY, {2, 1}, 33), dispatch("mix", {0, 2})}, {33});
  Ring ring = make_ring(2);
  const auto roomier = with_plan(
      {step(PP_STEP_COPY, {3, 1}, 33), step(PP_STEP_FILL, {2}, 999), dispatch("mix", {0, 3})},
      {999, 40});
  ring.steps[1].kernel = roomier.get();
  run_and_check(ring, 101, true);
  EXPECT_EQ(count("gpu graph launch"), 0);
}

TEST_F(Loop, APlansRepeatRunsAsAGraph) {
  begin();
  pp_step repeat = step(PP_STEP_REPEAT, {0, 1});
  repeat.repeats = 101;
  repeat.step_count = 1;
  const auto kernel = make_bare_kernel();
  check(add_plan(kernel, {repeat, dispatch("mix", {0, 1})}));
  Ring ring = make_ring(2);
  MockLaunch launch(whole(ring.buffers[1]), whole(ring.buffers[0]), device("gpu"), 5);
  const pp_touch touches[] = {{0, 33, PP_ACCESS_READ_WRITE}, {0, 33, PP_ACCESS_READ_WRITE}};
  launch.desc.touches = touches;
  const ScopedEnv no_journal("MOCK_JOURNAL", std::nullopt);  // whose file a sanitizer would count
  for (int call = 0; call < 4; ++call) {
    const uint64_t allocations = allocation_count();
    check(launch.run(kernel));
    EXPECT_TRUE(call < 3 || allocation_count() == allocations);
    for (int k = 0; k < 101; ++k) {
      run_mock_kernel(true, ring.model[1 - k % 2].data(), ring.model[k % 2].data(), {.k = 5}, 33);
    }
    ring.expect_model();
  }
  EXPECT_LT(mock_.calls["dispatch"], 10);
}

TEST_F(Loop, AnEmptyLaunchDiscardsNothing) {
  begin();
  kernel_ = make_kernel("set");
  Ring ring = make_ring(2);
  ring.mixes = 0;
  ring.launches[0].desc.extent[0] = ring.launches[1].desc.extent[0] = 0;
  ring.launches[0].arguments[1] = ring.launches[1].arguments[1] = {};
  run_and_check(ring, 100);
}

TEST_F(Loop, TimedLaunchesAreEachSeen) {
  begin();
  mock_.clock = [](const MockWork&) { return 1.0; };
  Ring ring = make_ring(2);
  ring.launches[0].desc.flags = PP_LAUNCH_TIMED;
  run_and_check(ring, 100);
  double seconds = 0;
  check(pp_kernel_get_seconds(kernel_.get(), device("gpu"), &seconds));
  EXPECT_NEAR(seconds, 50, 1e-6);
}

TEST_F(Loop, AProfilerSeesEachStretchAndALateSubscriberEveryLaunch) {
  struct Watch {
    pp_subscription* subscribe(pp_event_kind kinds) {
      const auto notify = [](void* user, const pp_event* event) {
        ++static_cast<Watch*>(user)->heard[{event->kind, event->name == std::string("replay")}];
      };
      const pp_subscriber subscriber{sizeof subscriber, notify, this, kinds};
      pp_subscription* subscription = nullptr;
      check(pp_context_subscribe(context, &subscriber, &subscription));
      return subscription;
    }

    pp_context* context;
    std::map<std::pair<pp_event_kind, bool>, uint64_t> heard;
    pp_subscription* late = nullptr;
    uint64_t stretches = 0;
    uint64_t later_launches = 0;
  };
  begin();
  Ring ring = make_ring(2);
  Watch watch{context_.get()};
  pp_subscription* profiler = watch.subscribe(PP_EVENT_ENTER | PP_EVENT_LEAVE);
  pp_loop_desc desc{sizeof desc, ring.steps.data(), 1, 40000};
  desc.user = &watch;
  desc.launched = [](void* user, size_t, pp_device*, uint64_t count) -> pp_status {
    auto& self = *static_cast<Watch*>(user);
    self.stretches += count > 1 ? 1 : 0;
    self.later_launches += self.late != nullptr ? count : 0;
    if (self.late == nullptr && count == 4096) {  // the longest, so another follows at once
      self.late = self.subscribe(PP_EVENT_LAUNCH);
    }
    return PP_OK;
  };
  check(pp_launch_loop(&desc));
  check(pp_context_finish(context_.get()));
  pp_subscription_release(profiler);
  pp_subscription_release(watch.late);
  EXPECT_GT(watch.later_launches, 0);
  EXPECT_EQ((watch.heard[{PP_EVENT_LAUNCH, false}]), watch.later_launches);
  EXPECT_GE((watch.heard[{PP_EVENT_ENTER, true}]), watch.stretches);
  EXPECT_EQ((watch.heard[{PP_EVENT_ENTER, true}]), (watch.heard[{PP_EVENT_LEAVE, true}]));
}

TEST_F(Loop, GoesOnWithoutAGraphThatFailsToBeMadeOrUpdated) {
  begin();
  for (const char* function : {"graph_create", "graph_update", "dispatch"}) {
    begin_afresh();
    Ring ring = make_ring(2);
    mock_.calls.clear();
    const bool is_dispatch = function == std::string("dispatch");
    mock_.injection = {function, is_dispatch ? 3 : 0, PP_ERROR_OUT_OF_MEMORY};
    run_and_check(ring, is_dispatch ? 9 : 300, true);
    EXPECT_EQ(mock_.struck_function, function);
  }
}

TEST_F(Loop, AfterAFailureDataIsRightOrLost) {
  const Injection failures[] = {{"graph_launch", 1, PP_ERROR_DEVICE},
                                {"graph_launch", 0, PP_ERROR_OUT_OF_MEMORY},
                                {"dispatch", 2, PP_ERROR_DEVICE}};
  begin({"gpu", "far"});
  for (const Injection& failure : failures) {
    begin_afresh();
    Ring ring = make_ring(2);
    mock_.calls.clear();
    mock_.injection = failure;
    EXPECT_EQ(ring.run(100), failure.status);
    EXPECT_LT(ring.reported, 100);
    Bytes bytes(33);
    for (const auto& buffer : ring.buffers) {
      EXPECT_EQ(pp_buffer_read(whole(buffer), bytes.data()), PP_ERROR_DATA_LOST);
    }
  }
  Ring ring = make_ring(3, "far");
  mock_.calls.clear();
  mock_.injection = {"dispatch", 10, PP_ERROR_OUT_OF_MEMORY, Reach::kThatFunction};
  EXPECT_EQ(ring.run(100), PP_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(ring.reported, 10);
  ring.expect_model();
}

TEST_F(Loop, StopsWhenItsCallerSaysSo) {
  begin();
  Ring ring = make_ring(2);
  ring.enough = 10;
  EXPECT_TRUE(fails(ring.run(20000), PP_ERROR_CANCELLED, "enough"));
  EXPECT_LT(ring.reported, 20000);
  EXPECT_EQ(statistics().launches, ring.reported);
  ring.expect_model();
}

TEST_F(Loop, RespectsMappings) {
  begin();
  Ring ring = make_ring(2);
  void* data = nullptr;
  check(pp_buffer_map(whole(ring.buffers[0]), PP_ACCESS_READ, &data));
  EXPECT_TRUE(fails(ring.run(100), PP_ERROR_INVALID_ARGUMENT, "mapped"));
  EXPECT_EQ(ring.reported, 1);
  check(pp_buffer_unmap(whole(ring.buffers[0])));
  ring.expect_model();
}

TEST_F(Loop, ThreadsShareADeviceThatCannotHoldThemAll) {
  begin({"gpu"}, 5000);
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([ring = make_ring(2, "gpu", 1000), i]() mutable {
      for (int call = 0; call < 6; ++call) {
        run_and_check(ring, 70 + call, i % 2 == 0);
      }
    });
  }
}

TEST_F(Loop, RefusesABadDescription) {
  begin();
  Ring ring = make_ring(2);
  const auto refuses = [](pp_loop_desc desc, const char* part) {
    desc.struct_size = sizeof desc;
    return fails(pp_launch_loop(&desc), PP_ERROR_INVALID_ARGUMENT, part);
  };
  EXPECT_TRUE(fails(pp_launch_loop(nullptr), PP_ERROR_INVALID_ARGUMENT, "NULL"));
  EXPECT_TRUE(refuses({.launch_count = 1}, "no steps"));
  EXPECT_TRUE(refuses({.step_count = 1}, "steps is NULL"));
  EXPECT_TRUE(refuses({.trips_per_round = -1}, "trips_per_round"));
  const pp_loop_desc both{.steps = ring.steps.data(), .step_count = 2, .launch_count = 9};
  const Handle<pp_kernel> first = std::move(kernel_);
  begin_afresh();
  ring.steps[1].kernel = kernel_.get();
  EXPECT_TRUE(refuses(both, "different contexts"));
  ring.steps[1].kernel = nullptr;
  EXPECT_TRUE(refuses(both, "kernel is NULL"));
  ring.steps[0].launch = nullptr;
  EXPECT_TRUE(refuses(both, "pp_launch_desc is NULL"));
}

}  // namespace
}  // namespace pp::test
