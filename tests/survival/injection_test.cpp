// A failure at each plugin call in turn. Every operation must fail or be right, and leak nothing.
#include <perfport/loop.h>

#include <cstring>
#include <functional>
#include <set>

#include "calls.hpp"
#include "runtime/fixture.hpp"

namespace pp::test {
namespace {

constexpr uint64_t kSize = 5003;  // too large for the path of small uploads
constexpr uint64_t kStagedSize = (uint64_t{16} << 20) + 3;

// A buffer, and what it must hold if it can be read at all.
struct Tracked {
  Handle<pp_buffer> buffer;
  Bytes right;
};

class Injected : public Runtime, public testing::WithParamInterface<std::tuple<pp_status, Reach>> {
 protected:
  // Runs the scenario in a new context for each call that it makes, and names those that failed.
  std::set<std::string_view> sweep(const Names& plugins, const pp_context_desc& desc,
                                   const std::function<void()>& scenario) {
    const ScopedEnv no_journal("MOCK_JOURNAL", std::nullopt);
    install(plugins);
    std::set<std::string_view> struck;
    const auto run = [&](std::string_view function, int call) {
      SCOPED_TRACE(testing::Message() << "call " << call << " of " << function);
      MockControl control{{function, call, std::get<0>(GetParam()), std::get<1>(GetParam())}};
      attach(plugins, &control);
      open(desc);
      control_ = &control;
      scenario();
      program_.reset();
      context_.reset();
      attach(plugins, nullptr);
      EXPECT_EQ(control.live_objects, 0);
      struck.insert(control.struck_function);
      return control.calls;
    };
    run("nothing", 0);  // fills the cache
    for (const auto& [function, calls] : run("nothing", 0)) {
      for (int call = 0; call < calls && !HasFailure(); ++call) {
        run(function, call);
      }
    }
    struck.erase("");
    return struck;
  }

  bool succeeds(pp_status status) {
    if (status != PP_OK) {
      const std::string message = pp_last_error();
      EXPECT_FALSE(control_->struck_function.empty()) << message;
      EXPECT_TRUE(contains(message, "injected") || contains(message, "out of memory") ||
                  status == PP_ERROR_DATA_LOST)
          << message;
    }
    return status == PP_OK;
  }

  // Whether a launch that may go anywhere has no excuse.
  bool must_fall_back() const {
    const std::set<std::string_view> before_any_work{
        "enumerate",   "device_open",     "queue_create",   "compile",
        "module_load", "module_function", "memory_allocate"};
    const auto [function, call, status, reach] = control_->injection;
    return control_->struck_plugin.ends_with("gpu") && status != PP_ERROR_INTERNAL &&
           reach != Reach::kThatPlugin && before_any_work.contains(control_->struck_function);
  }

  Tracked track(const Bytes& bytes) { return {make_buffer(bytes), bytes}; }

  // `steps` says what the kernel does to the first `lanes` bytes: true to mix, false to set.
  void launch(const Handle<pp_kernel>& kernel, const std::vector<bool>& steps, Tracked& out,
              const Tracked& in, const char* where, uint32_t flags = 0) {
    const uint64_t lanes = std::min({out.right.size(), in.right.size(), kSize});
    MockLaunch made(whole(out.buffer), whole(in.buffer), device(where), ++launches_);
    made.desc.extent[0] = lanes;
    made.desc.flags = flags;
    made.desc.work.operations = kLongWork;
    if (!succeeds(made.run(kernel))) {
      EXPECT_FALSE(made.desc.device == nullptr && must_fall_back()) << pp_last_error();
      return;
    }
    for (const bool mix : steps) {
      run_mock_kernel(mix, out.right.data(), in.right.data(), made.scalars, lanes);
    }
  }

  void verify(const Tracked& tracked) {
    seen_.assign(tracked.right.size(), 0xee);
    if (succeeds(pp_buffer_read(whole(tracked.buffer), seen_.data()))) {
      EXPECT_TRUE(seen_ == tracked.right) << "stale or wrong data";
    }
  }

  void update_on_host(Tracked& tracked) {
    void* data = nullptr;
    if (succeeds(pp_buffer_map(whole(tracked.buffer), PP_ACCESS_READ_WRITE, &data))) {
      EXPECT_EQ(std::memcmp(data, tracked.right.data(), tracked.right.size()), 0);
      static_cast<uint8_t*>(data)[1] = ++tracked.right[1];
      check(pp_buffer_unmap(whole(tracked.buffer)));
    }
  }

  void overwrite(Tracked& tracked) {
    const Bytes bytes = random_bytes(tracked.right.size(), ++launches_);
    if (succeeds(pp_buffer_write(whole(tracked.buffer), bytes.data()))) {
      tracked.right = bytes;
    }
  }

  // It sets and then mixes, through scratch and every kind of step.
  Handle<pp_kernel> make_long_plan() {
    pp_step native = step(PP_STEP_NATIVE, {0});
    native.native = [](void*, void*, const pp_native_binding*, const void*) { return +PP_OK; };
    Handle<pp_kernel> kernel = make_bare_kernel(PP_ACCESS_DISCARD);
    check(add_plan(kernel,
                   {step(PP_STEP_FILL, {2}, kSize), step(PP_STEP_COPY, {2, 1}, kSize),
                    dispatch("set", {0, 2}), native, dispatch("mix", {0, 2})},
                   {kSize}));
    return kernel;
  }

  void use_borrowed(const Handle<pp_kernel>& mix, Tracked& other, const char* where) {
    Bytes memory = random_bytes(kSize, 9);
    const pp_host_span span{memory.data(), memory.size()};
    pp_view view{};
    check(pp_buffer_borrow(context_.get(), &span, 1, &view));
    Tracked lent{Handle<pp_buffer>(view.buffer), memory};
    launch(mix, {true}, lent, other, where);
    launch(mix, {true}, other, lent, where);
    if (succeeds(pp_buffer_release(lent.buffer.release()))) {
      EXPECT_TRUE(memory == lent.right) << "stale or wrong data";
    }
  }

  // Rounds that mix each of two buffers into the other, with scalars that change.
  void launch_loop(const Handle<pp_kernel>& mix, Tracked& a, Tracked& b, uint64_t count) {
    const MockLaunch forth(whole(a.buffer), whole(b.buffer), device("gpu"));
    const MockLaunch back(whole(b.buffer), whole(a.buffer), device("gpu"));
    const std::array<pp_loop_step, 2> steps{{{mix.get(), &forth.desc}, {mix.get(), &back.desc}}};
    std::vector<MockScalars> scalars(count);
    scalars[count / 2].k = ++launches_;
    uint64_t enqueued = 0;
    const auto add = [](void* total, size_t, pp_device*, uint64_t more) {
      *static_cast<uint64_t*>(total) += more;
      return +PP_OK;
    };
    const pp_loop_desc loop{sizeof loop, steps.data(), 2, count, scalars.data(), 0, add, &enqueued};
    EXPECT_TRUE(!succeeds(pp_launch_loop(&loop)) || enqueued == count);
    for (uint64_t i = 0; i < enqueued; ++i) {
      run_mock_kernel(true, (i % 2 == 0 ? a : b).right.data(), (i % 2 == 0 ? b : a).right.data(),
                      scalars[i], a.right.size());
    }
  }

  MockControl* control_ = nullptr;
  unsigned launches_ = 0;
  Bytes seen_;
};

TEST_P(Injected, IntoLaunches) {
  const auto struck = sweep({"cpu", "gpu"}, {.memory_limit = 3 * kSize + 200}, [&] {
    const auto mix = make_kernel("mix");
    const auto long_plan = make_long_plan();
    // Source that names a header is never cached, so this one meets the compiler each time.
    const auto set = make_bare_kernel(PP_ACCESS_DISCARD);
    check(pp_kernel_add_source(set.get(), "mock", "#include \"set.h\"", "set", 1));
    Tracked a = track(random_bytes(kSize, 1));
    Tracked b = track(random_bytes(kSize, 2));
    Tracked small = track(random_bytes(7, 3));
    Tracked zeros{make_buffer(kSize), Bytes(kSize)};
    Tracked fresh{make_buffer(kSize), Bytes(kSize)};
    pp_buffer* made = nullptr;
    check(pp_buffer_create_mailbox(context_.get(), 7, &made));
    Tracked mailbox{Handle<pp_buffer>(made), Bytes(7)};

    launch(mix, {true}, a, b, "auto", PP_LAUNCH_TIMED);
    launch(mix, {true}, b, zeros, "gpu");
    launch(set, {false}, mailbox, small, "auto");
    verify(mailbox);
    launch(long_plan, {false, true}, fresh, a, "auto", PP_LAUNCH_TIMED);  // evicts b
    overwrite(a);
    launch(mix, {true}, b, fresh, "cpu", PP_LAUNCH_TIMED);
    launch(long_plan, {false, true}, zeros, b, "cpu");
    use_borrowed(mix, a, "auto");
    use_borrowed(mix, b, "cpu");
    overwrite(b);
    launch(mix, {true}, small, mailbox, "gpu");
    update_on_host(a);
    launch(mix, {true}, a, zeros, "auto");
    double seconds = 0;
    succeeds(pp_kernel_get_seconds(mix.get(), device("gpu"), &seconds));
    succeeds(pp_context_finish(context_.get()));
    for (const Tracked* each : {&a, &b, &small, &zeros, &fresh, &mailbox}) {
      verify(*each);
    }

    // The plugin that was spared goes on working.
    const auto last = make_buffer(Bytes(3, 1));
    const char* spared = control_->struck_plugin == "gpu" ? "cpu" : "gpu";
    if (!control_->struck_plugin.empty()) {
      EXPECT_OK(MockLaunch(whole(last), {}, device(spared), 2).run(mix));
      EXPECT_EQ(read(whole(last)), Bytes(3, 5));
    }
  });
  for (const char* function :
       {"compile", "copy", "device_open", "dispatch", "enumerate", "event_create", "event_record",
        "event_seconds", "event_wait", "fill", "memory_allocate", "memory_allocate_visible",
        "memory_wrap", "module_function", "module_load", "pinned_allocate", "queue_create",
        "queue_finish", "queue_native"}) {
    EXPECT_TRUE(struck.contains(function)) << function;
  }
}

using InjectedAtLength = Injected;

TEST_P(InjectedAtLength, IntoStagedTransfers) {
  const Bytes start = random_bytes(kStagedSize, 1);
  Tracked large;
  const auto struck = sweep({"gpu"}, {}, [&] {
    const auto mix = make_kernel("mix");
    large.buffer = make_buffer(large.right = start);
    const Tracked in{make_buffer(1), Bytes(1)};
    launch(mix, {true}, large, in, "gpu");
    verify(large);
    if (control_->struck_function.starts_with("event") || control_->struck_function == "copy") {
      // What the failure left in the queue must not disturb the next use of the staging memory.
      if (succeeds(pp_buffer_write(whole(large.buffer), start.data()))) {
        large.right = start;
      }
      launch(mix, {true}, large, in, "gpu");
      verify(large);
    }
    large.buffer.reset();
  });
  EXPECT_TRUE(struck.contains("event_wait") && struck.contains("pinned_allocate"));
}

TEST_P(InjectedAtLength, IntoLoops) {
  const auto struck = sweep({"gpu"}, {}, [&] {
    const auto mix = make_kernel("mix");
    Tracked a = track(random_bytes(9, 1));
    Tracked b = track(random_bytes(9, 2));
    launch_loop(mix, a, b, 201);
    verify(a);
    launch_loop(mix, a, b, 70);
    verify(a);
    verify(b);
  });
  for (const char* function : {"graph_create", "graph_update", "graph_launch"}) {
    EXPECT_TRUE(struck.contains(function)) << function;
  }
}

// Long kernels on separate data take separate queues, and the last one needs both.
TEST_P(InjectedAtLength, IntoTuningAndSeveralQueues) {
  const auto struck =
      sweep({"cpu", "gpu"}, {.memory_limit = 1 << 16, .tuning = PP_TUNING_AHEAD}, [&] {
        const auto tuned = make_bare_kernel();
        for (const char* entry : {"mix_first", "mix_second"}) {
          const std::string source = std::to_string(++launches_);  // so that it has no history
          check(pp_kernel_add_source(tuned.get(), "mock", source.c_str(), entry, 1));
        }
        Tracked a = track(random_bytes(9, 1));
        Tracked b = track(random_bytes(9, 2));
        const Tracked in = track(random_bytes(9, 3));
        for (const char* where : {"gpu", "gpu", "auto"}) {
          launch(tuned, {true}, a, in, where);
          launch(tuned, {true}, b, in, where);
          launch(tuned, {true}, a, b, where);
        }
        verify(a);
        verify(b);
      });
  for (const char* function : {"event_query", "function_describe", "queue_wait"}) {
    EXPECT_TRUE(struck.contains(function)) << function;
  }
}

TEST_P(InjectedAtLength, IntoFunctionCalls) {
  constexpr int kCount = 1501;
  const auto struck = sweep({"c_cpu", "c_gpu"}, {}, [&] {
    const apps::Module module = load_kernels(context_.get(), "relax.c");
    const auto report = apps::create<apps::Report>(pp_report_create);
    Relaxation relaxation(context_.get(), kCount, ++launches_);
    // So many calls are worth a card.
    const pp_call_desc placed{.call_count = uint64_t{1} << 40};
    const pp_call_desc timed{
        .device = "c_gpu", .flags = PP_CALL_TIME_LOOPS, .report = report.get()};
    if (!succeeds(relaxation.run(module, placed))) {
      EXPECT_FALSE(must_fall_back()) << pp_last_error();
    }
    succeeds(relaxation.run(module, timed));
    if (!control_->struck_plugin.empty()) {
      const char* spared = control_->struck_plugin == "c_gpu" ? "c_cpu" : "c_gpu";
      EXPECT_OK(relaxation.run(module, {.device = spared}));
    }
  });
  EXPECT_TRUE(struck.contains("dispatch") && struck.contains("event_seconds"));
}

std::string name_of(const testing::TestParamInfo<Injected::ParamType>& each) {
  const std::map<pp_status, std::string> statuses{{PP_ERROR_OUT_OF_MEMORY, "OutOfMemory"},
                                                  {PP_ERROR_DEVICE, "DeviceLost"},
                                                  {PP_ERROR_INTERNAL, "Other"}};
  const std::array reaches{"Once", "InThatFunction", "InThatPlugin"};
  return statuses.at(std::get<0>(each.param)) +
         reaches.at(static_cast<size_t>(std::get<1>(each.param)));
}

INSTANTIATE_TEST_SUITE_P(
    Every, Injected,
    testing::Combine(testing::Values(PP_ERROR_OUT_OF_MEMORY, PP_ERROR_DEVICE, PP_ERROR_INTERNAL),
                     testing::Values(Reach::kNothing, Reach::kThatFunction, Reach::kThatPlugin)),
    name_of);

#ifdef __SANITIZE_ADDRESS__
INSTANTIATE_TEST_SUITE_P(Every, InjectedAtLength,
                         testing::Values(std::tuple(PP_ERROR_DEVICE, Reach::kNothing)), name_of);
#else
INSTANTIATE_TEST_SUITE_P(Every, InjectedAtLength,
                         testing::Combine(testing::Values(PP_ERROR_OUT_OF_MEMORY, PP_ERROR_DEVICE,
                                                          PP_ERROR_INTERNAL),
                                          testing::Values(Reach::kNothing, Reach::kThatPlugin)),
                         name_of);
#endif

}  // namespace
}  // namespace pp::test
