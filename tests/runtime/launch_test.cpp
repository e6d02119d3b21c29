// Launches: plans, providers, the choice of device, falling back, and lifetimes.
#include <perfport/interop.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "fixture.hpp"

namespace pp::test {
namespace {

using Launches = Runtime;

// ---- Plans ----

TEST_F(Launches, RunsEveryKindOfStep) {
  start({"gpu", "cpu"});
  pp_step fill = step(PP_STEP_FILL, {2}, 8);
  fill.fill_byte = 10;
  pp_step copy_in = step(PP_STEP_COPY, {2, 1}, 2);
  copy_in.destination_offset = 1;
  copy_in.source_offset = 6;
  pp_step repeat = step(PP_STEP_REPEAT, {3, 2});
  repeat.repeats = 3;
  repeat.step_count = 1;
  pp_step native = step(PP_STEP_NATIVE, {0});
  native.native = [](void*, void*, const pp_native_binding* bindings, const void* scalars) {
    static_cast<uint8_t*>(bindings[0].memory)[bindings[0].origin + 7] =
        static_cast<uint8_t>(static_cast<const MockScalars*>(scalars)->k);
    return pp_status{PP_OK};
  };
  const auto kernel = with_plan(
      {fill, copy_in, repeat, dispatch("set", {3, 2}), step(PP_STEP_COPY, {0, 2}, 8), native},
      {8, 8});
  const auto in = make_buffer({0, 1, 2, 3, 4, 5, 6, 7});
  for (const char* where : {"gpu", "cpu"}) {
    const auto out = make_buffer(9);
    EXPECT_OK(MockLaunch({out.get(), 1, 8}, whole(in), device(where), 20).run(kernel));
    EXPECT_EQ(read(whole(out)), (Bytes{0, 70, 66, 67, 70, 70, 70, 70, 20}));
  }
}

TEST_F(Launches, CoversTheExtentAndAppendsConstants) {
  start({"gpu"});
  const uint64_t constant = 77;
  pp_step geometry = dispatch("geometry");
  geometry.group_size[0] = 256;
  geometry.group_size[1] = 4;
  geometry.constants = &constant;
  geometry.constants_size = sizeof(constant);
  const auto out = make_buffer(sizeof(MockGeometry));
  MockLaunch launch(whole(out), {}, nullptr);
  launch.scalars.first = 3;
  launch.desc.scalars_size = 4;
  launch.desc.extent[0] = (uint64_t{1} << 40) + 1;
  launch.desc.extent[1] = 8;
  EXPECT_OK(launch.run(with_plan({geometry})));
  MockGeometry seen;
  check(pp_buffer_read(whole(out), &seen));
  EXPECT_EQ(seen.groups, (std::array<uint64_t, 3>{(uint64_t{1} << 32) + 1, 2, 1}));
  EXPECT_EQ(seen.scalars_size, 16U);
  EXPECT_EQ(seen.scalars.first, 3U);
  EXPECT_EQ(seen.scalars.k, constant);
}

TEST_F(Launches, AnEmptyExtentSkipsOnlyWhatItSizes) {
  start({"gpu"});
  pp_step fixed = dispatch("mix");
  fixed.groups[0] = 2;
  const auto out = make_buffer(Bytes(3, 1));
  MockLaunch launch(whole(out), {}, nullptr, 1);
  launch.desc.extent[0] = 0;
  EXPECT_OK(launch.run(make_kernel("set")));
  EXPECT_OK(launch.run(with_plan({dispatch("fault"), fixed})));
  EXPECT_EQ(read(whole(out)), (Bytes{4, 4, 1}));
}

TEST_F(Launches, RefusesMalformedPlans) {
  open();
  const auto refused = [&](const pp_step& bad, const char* part) {
    return fails(add_plan(make_bare_kernel(), {bad}, {8}), PP_ERROR_INVALID_ARGUMENT, part);
  };
  pp_step repeat = step(PP_STEP_REPEAT, {});
  repeat.step_count = 1;
  EXPECT_TRUE(refused(repeat, "passes the end"));
  EXPECT_TRUE(refused(dispatch("mix", {3}), "step 0 of plan 'plan': it names slot 3"));
  EXPECT_TRUE(refused(dispatch(nullptr), "entry"));
  EXPECT_TRUE(refused(step(PP_STEP_COPY, {0}), "two slots"));
  EXPECT_TRUE(refused(step(PP_STEP_FILL, {2}, 9), "scratch area 0"));
  EXPECT_TRUE(refused(step(PP_STEP_NATIVE, {}), "function"));
  EXPECT_TRUE(refused(step(99, {}), "99"));
}

TEST_F(Launches, RefusesMalformedLaunchesAndTouchesNothing) {
  start({"gpu"});
  const auto out = make_buffer(Bytes(8, 1));
  const auto mix = make_kernel("mix");
  const auto refused = [&](const Handle<pp_kernel>& kernel, auto spoil, const char* part) {
    MockLaunch launch(whole(out), {}, nullptr);
    spoil(launch.desc, launch.arguments[0]);
    return fails(launch.run(kernel), PP_ERROR_INVALID_ARGUMENT, part);
  };
  const std::array<pp_touch, 2> touches{{{4, 5, PP_ACCESS_READ}, {}}};
  const auto as_it_is = [](auto&, auto&) {};
  EXPECT_TRUE(refused(
      mix, [](auto& desc, auto&) { desc.argument_count = 1; }, "takes 2"));
  EXPECT_TRUE(refused(
      mix, [](auto& desc, auto&) { desc.scalars_size = 1025; }, "1024"));
  EXPECT_TRUE(refused(
      mix, [&](auto& desc, auto&) { desc.touches = touches.data(); }, "touches"));
  EXPECT_TRUE(refused(
      mix, [](auto&, auto& view) { view.offset = 1; }, "argument 0"));
  EXPECT_TRUE(refused(
      mix, [](auto&, auto& view) { view.buffer = nullptr; }, "no buffer"));
  EXPECT_TRUE(refused(with_plan({dispatch("mix"), step(PP_STEP_FILL, {0}, 9)}), as_it_is, "fill"));
  EXPECT_TRUE(refused(make_kernel("bad"), as_it_is, "gpu:0: launching a kernel failed: too many"));
  EXPECT_TRUE(refused(nullptr, as_it_is, "the kernel is NULL"));
  open();
  EXPECT_TRUE(refused(make_kernel("mix"), as_it_is, "another context"));
  EXPECT_EQ(read(whole(out)), Bytes(8, 1));
}

// ---- Providers ----

struct Provider {
  pp_status provide(pp_device* device, pp_plan_list* plans) {
    ++calls;
    if (id_of(device) == declined) {
      return pp_fail(PP_ERROR_UNSUPPORTED, "the arrays are misaligned");
    }
    const pp_plan plan{
        .struct_size = sizeof(plan), .dialect = "mock", .steps = &step, .step_count = 1};
    return pp_plan_list_add(plans, &plan);
  }

  void add_to(const Handle<pp_kernel>& kernel) {
    const char* dialect = "mock";
    const pp_provider provider{
        sizeof(provider),
        &dialect,
        1,
        [](void* user, pp_device* device, const pp_launch_desc*, pp_plan_list* plans) {
          return static_cast<Provider*>(user)->provide(device, plans);
        },
        [](void* user) { ++static_cast<Provider*>(user)->destructions; },
        this};
    check(pp_kernel_add_provider(kernel.get(), &provider));
  }

  pp_step step;
  std::string declined;
  int calls = 0;
  int destructions = 0;
};

TEST_F(Launches, RemembersRecentAnswersByKey) {
  start({"gpu"});
  Provider provider{dispatch("mix")};
  auto kernel = make_bare_kernel();
  provider.add_to(kernel);
  const auto out = make_buffer(4);
  MockLaunch launch(whole(out), {}, nullptr);
  const auto calls_after = [&](uint64_t key) {
    launch.desc.key = key;
    check(launch.run(kernel));
    return provider.calls;
  };
  for (int key = 1; key <= 200; ++key) {
    EXPECT_EQ(calls_after(key), key + (key > 1 ? 1 : 0));
    EXPECT_EQ(calls_after(0), key + 1) << "a key in steady use is kept";
  }
  EXPECT_EQ(calls_after(1), 202) << "an old one is not";
  EXPECT_EQ(statistics().compiles, 1U);
  kernel.reset();
  EXPECT_EQ(provider.destructions, 1);
}

TEST_F(Launches, ADeclinedDeviceIsNotStarted) {
  start({"gpu", "cpu"});
  Provider provider{dispatch("mix"), "gpu:0"};
  const auto kernel = make_bare_kernel();
  provider.add_to(kernel);
  EXPECT_EQ(place_long_work(kernel), "cpu:0");
  EXPECT_TRUE(fails(MockLaunch({}, {}, device("gpu")).run(kernel), PP_ERROR_UNSUPPORTED,
                    "cannot run on gpu:0: the arrays are misaligned"));
  EXPECT_EQ(provider.calls, 2);
  EXPECT_EQ(count("gpu open"), 0);
  check(pp_kernel_add_source(kernel.get(), "mock", "source", "mix", 1));
  EXPECT_EQ(place_long_work(kernel), "gpu:0") << "a later variant serves it";
}

// ---- Choosing a device ----

TEST_F(Launches, ExplainsItsChoice) {
  start({"gpu", "alt", "far", "cpu"});
  const auto kernel = make_bare_kernel(PP_ACCESS_READ_WRITE, {{PP_CAP_FP64, 1}});
  check(pp_kernel_add_source(kernel.get(), "mock", "source", "mix", 1));
  const auto out = make_buffer(Bytes(2000, 1));
  MockLaunch launch(whole(out), {}, nullptr);
  struct Seen {
    pp_candidate candidate;
    std::string reason;
  };
  std::map<std::string, Seen> seen;
  launch.desc.explain_user = &seen;
  launch.desc.explain = [](void* user, const pp_candidate* candidate) {
    (*static_cast<decltype(seen)*>(user))[candidate->device] = {*candidate, candidate->reason};
  };
  EXPECT_OK(launch.run(kernel));
  EXPECT_EQ(seen.size(), 4U);
  EXPECT_TRUE(seen["cpu:0"].candidate.chosen);
  EXPECT_FALSE(seen["far:0"].candidate.can_serve);
  EXPECT_TRUE(contains(seen["far:0"].reason, "fp64"));
  EXPECT_LT(seen["cpu:0"].candidate.predicted_seconds, seen["gpu:0"].candidate.predicted_seconds);
  EXPECT_DOUBLE_EQ(seen["gpu:0"].candidate.startup_seconds, 0.25);
  EXPECT_NEAR(seen["gpu:0"].candidate.transfer_seconds, 4.1e-6 + 6.05e-6, 1e-12)
      << "there and back";

  launch.desc.work.bytes = 1e9;
  launch.desc.trip_count = 100;
  EXPECT_OK(launch.run(kernel));
  EXPECT_TRUE(seen["gpu:0"].candidate.chosen);
  EXPECT_OK(launch.run(kernel));
  EXPECT_EQ(seen["gpu:0"].candidate.startup_seconds, 0);
  EXPECT_EQ(seen["gpu:0"].candidate.transfer_seconds, 0);
  EXPECT_DOUBLE_EQ(seen["cpu:0"].candidate.transfer_seconds, (12e-6 + 1e-7) / 100);
}

TEST_F(Launches, ACompileIsOwedOnlyUntilTheFirstRunOnADevice) {
  start({"gpu", "cpu"});
  Provider provider{dispatch("mix")};
  const auto kernel = make_bare_kernel();
  provider.add_to(kernel);
  const auto out = make_buffer(4);
  MockLaunch launch(whole(out), {}, nullptr);
  std::map<std::string, double> owed;
  launch.desc.explain_user = &owed;
  launch.desc.explain = [](void* user, const pp_candidate* candidate) {
    (*static_cast<decltype(owed)*>(user))[candidate->device] = candidate->startup_seconds;
  };
  EXPECT_OK(launch.run(kernel));
  EXPECT_DOUBLE_EQ(owed["cpu:0"], 0.05);
  launch.desc.key = 1;
  EXPECT_OK(launch.run(kernel));
  EXPECT_EQ(owed["cpu:0"], 0);
  EXPECT_DOUBLE_EQ(owed["gpu:0"], 0.25);
}

TEST_F(Launches, AWarmKernelStillMovesWhenThatPays) {
  start({"gpu", "cpu"});
  const auto kernel = make_kernel("mix");
  const auto small = make_buffer(4);
  const auto large = make_buffer(1 << 20);
  const auto place = [&](const Handle<pp_buffer>& buffer, pp_device* pinned, double bytes) {
    MockLaunch launch(whole(buffer), {}, pinned);
    launch.desc.work.bytes = bytes;
    check(launch.run(kernel));
    return id_of(launch.ran_on);
  };
  place(small, device("cpu"), 1);
  place(large, device("gpu"), 1);
  EXPECT_EQ(place(large, nullptr, 1), "gpu:0") << "fetching the data would cost more";
  EXPECT_EQ(place(small, nullptr, 1), "cpu:0");
  EXPECT_EQ(place(large, nullptr, 1), "gpu:0") << "it follows the data";
  EXPECT_EQ(place(small, nullptr, 1), "cpu:0");
  EXPECT_EQ(place(small, nullptr, 1e9), "gpu:0") << "the work has grown";
}

TEST_F(Launches, APinnedDeviceThatCannotServeIsAnError) {
  start({"far", "cpu"}, 1000);
  const auto refused = [&](const Handle<pp_kernel>& kernel, const char* part) {
    return fails(MockLaunch({}, {}, device("far")).run(kernel), PP_ERROR_UNSUPPORTED, part);
  };
  const auto other_dialect = make_bare_kernel();
  check(pp_kernel_add_source(other_dialect.get(), "wgsl", "source", "mix", 1));
  pp_step wide = dispatch("mix");
  wide.group_size[0] = 2048;
  EXPECT_TRUE(
      refused(make_bare_kernel(PP_ACCESS_READ, {{PP_CAP_FP64, 1}}), "far:0: it lacks fp64"));
  EXPECT_TRUE(refused(other_dialect, "dialect, 'mock'"));
  EXPECT_TRUE(refused(with_plan({wide}), "max_group_size 2048"));
  EXPECT_TRUE(refused(with_plan({dispatch("mix", {0, 1, 0, 1, 0})}), "max_bindings 5"));
  EXPECT_TRUE(fails(MockLaunch(whole(make_buffer(1001)), {}, device("far")).run(make_kernel("mix")),
                    PP_ERROR_OUT_OF_MEMORY, "PP_MEMORY_LIMIT"));
  EXPECT_TRUE(fails(MockLaunch({}, {}, nullptr).run(other_dialect), PP_ERROR_NO_DEVICE, "cpu:0: "));
  EXPECT_EQ(statistics().launches, 0U);
}

TEST_F(Launches, ABadLogLevelIsNamed) {
  const ScopedEnv level("PP_LOG", "verbose");
  pp_context* context = nullptr;
  EXPECT_TRUE(fails(pp_context_create(nullptr, &context), PP_ERROR_INVALID_ARGUMENT, "PP_LOG"));
}

TEST_F(Launches, TheContextsDevicePinsLaunches) {
  const ScopedEnv pinned("PP_DEVICE", "gpu");
  start({"gpu", "cpu"});
  MockLaunch launch({}, {}, nullptr);
  launch.desc.flags = PP_LAUNCH_ANY_DEVICE;
  EXPECT_OK(launch.run(make_kernel("mix")));
  EXPECT_EQ(launch.ran_on, device("cpu"));
  launch.desc.flags = 0;
  EXPECT_OK(launch.run(make_kernel("mix")));
  EXPECT_EQ(launch.ran_on, device("gpu"));
}

TEST_F(Launches, FallsBackWhenADeviceCannotStartCompileOrAllocate) {
  install({"gpu", "cpu"});
  for (const char* fault : {"MOCK_NO_OPEN", "MOCK_NO_COMPILE", "MOCK_NO_MEMORY"}) {
    const ScopedEnv broken(fault, "gpu");
    open();
    EXPECT_EQ(place_long_work(make_kernel("mix")), "cpu:0") << fault;
  }
  open({.memory_limit = 1000});
  EXPECT_EQ(place_long_work(make_kernel("mix"), 1000), "gpu:0");
  EXPECT_EQ(place_long_work(make_kernel("mix"), 1001), "cpu:0");
  EXPECT_EQ(place_long_work(with_plan({dispatch("mix")}, {901})), "cpu:0");
}

TEST_F(Launches, APlanThatStopsPartwayLosesOnlyWhatItWrites) {
  start({"gpu", "cpu"});
  for (const char* where : {"gpu", "cpu"}) {
    const auto in = make_buffer(Bytes(4, 2));
    const auto out = make_buffer(Bytes(4, 1));
    MockLaunch launch(whole(out), whole(in), device(where));
    EXPECT_TRUE(fails(launch.run(with_plan({dispatch("mix"), dispatch("bad")})),
                      PP_ERROR_INVALID_ARGUMENT, "too many registers"));
    Bytes seen(4);
    EXPECT_TRUE(fails(pp_buffer_read(whole(out), seen.data()), PP_ERROR_DATA_LOST, "partway"));
    EXPECT_OK(launch.run(make_kernel("set")));
    EXPECT_EQ(read(whole(out)), Bytes(4, 2));
  }
}

TEST_F(Launches, APlanThatStopsPartwayInSharedMemoryDoesNotPassForARefusal) {
  start({"gpu"});
  const auto in = make_buffer(Bytes(4, 2));
  const auto out = make_buffer(Bytes(4, 1));
  pp_native_span span{};
  EXPECT_OK(pp_buffer_export(whole(out), device("gpu"), &span));
  MockLaunch launch(whole(out), whole(in), device("gpu"));
  EXPECT_TRUE(fails(launch.run(with_plan({dispatch("bad")})), PP_ERROR_INVALID_ARGUMENT,
                    "too many registers"));
  EXPECT_TRUE(fails(launch.run(with_plan({dispatch("mix"), dispatch("bad")})), PP_ERROR_DATA_LOST,
                    "had begun to write shared memory"));
}

TEST_F(Launches, ACompileFailureIsTheSameEveryTime) {
  const ScopedEnv broken("MOCK_NO_COMPILE", "gpu");
  start({"gpu"});
  const auto out = make_buffer(Bytes(4, 1));
  const auto kernel = with_plan({step(PP_STEP_FILL, {0}, 4), dispatch("mix")});
  MockLaunch launch(whole(out), {}, nullptr);
  EXPECT_TRUE(fails(launch.run(kernel), PP_ERROR_COMPILE, "expected a miracle"));
  const std::string first = pp_last_error();
  EXPECT_TRUE(fails(launch.run(kernel), PP_ERROR_COMPILE, first));
  EXPECT_TRUE(fails(launch.run(with_plan({dispatch("set")})), PP_ERROR_COMPILE, first));
  EXPECT_EQ(statistics().compiles, 1U);
  EXPECT_EQ(read(whole(out)), Bytes(4, 1));
}

TEST_F(Launches, AMissingEntryIsNamed) {
  start({"gpu"});
  EXPECT_TRUE(fails(MockLaunch({}, {}, nullptr).run(make_kernel("absent")), PP_ERROR_NOT_FOUND,
                    "'absent'"));
}

TEST_F(Launches, ABinaryServesOnlyItsTarget) {
  start({"gpu"});
  program_ = make_program({.code = "compiled elsewhere", .binary_target = "mock_2"});
  const auto kernel = with_plan({dispatch("mix")});
  EXPECT_TRUE(fails(MockLaunch({}, {}, nullptr).run(kernel), PP_ERROR_NO_DEVICE, "mock_2"));
  program_ = make_program({.code = "compiled elsewhere", .binary_target = "mock_1"});
  check(add_plan(kernel, {dispatch("mix")}));
  EXPECT_EQ(place_long_work(kernel), "gpu:0");
  EXPECT_EQ(statistics().compiles, 0U);
}

// ---- Costs and lifetimes ----

TEST_F(Launches, AWarmLaunchAllocatesNothingAndWaitsForNothing) {
  start({"gpu", "alt", "far", "cpu"});
  Provider provider{dispatch("mix")};
  const auto provided = make_bare_kernel();
  provider.add_to(provided);
  const auto with_scratch = with_plan({dispatch("set", {2, 1}), dispatch("mix", {0, 2})}, {64});
  const auto a = make_buffer(64);
  const auto b = make_buffer(64);
  for (pp_device* where : {device("gpu"), device("cpu"), device("auto")}) {
    MockLaunch forth(whole(a), whole(b), where);
    MockLaunch back(whole(b), whole(a), where);
    const auto run_trips = [&](int trips) {
      for (int trip = 0; trip < trips; ++trip) {
        check(forth.run(provided));
        check(back.run(with_scratch));
      }
    };
    run_trips(2);
    const std::string journal = read_file(dir_ / "journal");
    const uint64_t before = allocation_count();
    run_trips(100);
    EXPECT_EQ(allocation_count(), before);
    EXPECT_EQ(read_file(dir_ / "journal"), journal) << "no allocation, copy, event or wait";
  }
  const uint64_t before = allocation_count();
  make_buffer(1);
  EXPECT_GT(allocation_count(), before) << "the count sees into the library";
}

TEST_F(Launches, TimesOnlyTheLaunchesThatAsk) {
  start({"gpu", "cpu"});
  const auto kernel = make_kernel("mix");
  const auto out = make_buffer(Bytes(4, 1));
  MockLaunch launch(whole(out), {}, device("gpu"));
  for (int i = 0; i < 200; ++i) {
    launch.desc.flags = i % 2 == 0 ? PP_LAUNCH_TIMED : 0;
    check(launch.run(kernel));
  }
  double seconds = -1;
  EXPECT_OK(pp_kernel_get_seconds(kernel.get(), device("gpu"), &seconds));
  EXPECT_NEAR(seconds, 100 * 4e-6, 1e-9) << "the mock's launch cost";
  EXPECT_OK(pp_kernel_get_seconds(kernel.get(), device("cpu"), &seconds));
  EXPECT_EQ(seconds, 0);
}

TEST_F(Launches, AnyOrderOfReleaseIsSafeWithWorkInFlight) {
  install({"gpu", "cpu"});
  std::array<int, 5> order{0, 1, 2, 3, 4};
  int rounds = 0;
  do {
    open();
    auto kernel = with_plan({dispatch("mix")}, {16});
    auto owned = make_buffer(4);
    Bytes memory(4, 1);
    const pp_host_span span{memory.data(), memory.size()};
    pp_view lent{};
    check(pp_buffer_borrow(context_.get(), &span, 1, &lent));
    check(MockLaunch(lent, whole(owned), device(rounds++ % 2 == 0 ? "gpu" : "cpu")).run(kernel));
    const std::array<std::function<void()>, 5> releases{
        [&] { context_.reset(); }, [&] { program_.reset(); }, [&] { kernel.reset(); },
        [&] { owned.reset(); }, [&] { check(pp_buffer_release(lent.buffer)); }};
    for (const int i : order) {
      releases.at(i)();
    }
    ASSERT_EQ(memory, Bytes(4, 3));
  } while (std::next_permutation(order.begin(), order.end()));
  EXPECT_EQ(count("gpu close") + count("cpu close"), rounds);
}

}  // namespace
}  // namespace pp::test
