// Placement through the C API, on mock plugins with a made-up clock.
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "runtime/fixture.hpp"

namespace pp::test {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kBytes = 4096;

// The card is really much slower than the CPU at this work, though its plugin says otherwise.
class History : public Runtime {
 protected:
  void begin(pp_tuning tuning, double gpu_seconds = 0.5, uint64_t memory_limit = 0) {
    const pp_context_desc desc{.memory_limit = memory_limit, .tuning = tuning};
    if (context_) {
      open(desc);
    } else {
      start_controlled({"gpu", "cpu"}, desc);
    }
    mock_.clock = [=](const MockWork& work) {
      return work.entry != "mix" ? work.seconds : work.plugin == "gpu" ? gpu_seconds : 0.05;
    };
  }

  void watch(MockLaunch& launch) {
    launch.desc.explain_user = this;
    launch.desc.explain = [](void* self, const pp_candidate* candidate) {
      static_cast<History*>(self)->seen_[candidate->device] = *candidate;
    };
  }

  // Gives the devices of the launches, as "ggcc", and checks their result.
  std::string run(const Handle<pp_kernel>& kernel, int trips) {
    Bytes expected = random_bytes(kBytes, 1);
    const Bytes input = random_bytes(kBytes, 2);
    const auto out = make_buffer(expected);
    const auto in = make_buffer(input);
    MockLaunch launch(whole(out), whole(in), nullptr, 7);
    launch.desc.work.bytes = 1e9;
    launch.desc.trip_count = 1000;
    watch(launch);
    std::string devices;
    for (int trip = 0; trip < trips; ++trip) {
      check(launch.run(kernel));
      check(pp_context_finish(context_.get()));
      run_mock_kernel(true, expected.data(), input.data(), launch.scalars, kBytes);
      devices += id_of(launch.ran_on)[0];
    }
    EXPECT_EQ(read(whole(out)), expected);
    return devices;
  }
  std::string run(int trips) { return run(make_kernel("mix"), trips); }

  std::map<fs::path, std::string> cache_files() {
    std::map<fs::path, std::string> files;
    for (const auto& entry : fs::recursive_directory_iterator(dir_ / "cache")) {
      if (entry.is_regular_file()) {
        files[entry.path()] = read_file(entry.path());
      }
    }
    return files;
  }

  std::map<std::string, pp_candidate> seen_;
};

TEST_F(History, OutlivesTheContextAndIsShown) {
  begin(PP_TUNING_ON);
  const std::string first = run(4000);
  EXPECT_TRUE(first.starts_with("gg") && first.ends_with("cc")) << first;
  begin(PP_TUNING_ON);
  EXPECT_EQ(run(3), "ccc");
  EXPECT_NEAR(seen_["gpu:0"].measured_seconds, 0.5, 1e-3);
  EXPECT_NEAR(seen_["gpu:0"].roofline_seconds, 0.5e-3, 0.1e-3);
  EXPECT_NEAR(seen_["cpu:0"].measured_seconds, 0.05, 1e-3);
  EXPECT_GE(seen_["gpu:0"].samples, 3U);
  EXPECT_TRUE(contains(seen_["gpu:0"].reason, "more slowly"));
  EXPECT_EQ(count("gpu open"), 1) << "the second context never started it";
}

TEST_F(History, TheCostOfCompilingIncludesLoading) {
  constexpr std::chrono::duration<double> kLoading(0.02);
  begin(PP_TUNING_ON);
  mock_.describe = [=](const MockWork&, pp_resources&) { std::this_thread::sleep_for(kLoading); };
  const auto out = make_buffer(4);
  check(MockLaunch(whole(out), {}, device("gpu")).run(make_kernel("mix")));

  MockLaunch elsewhere(whole(out), {}, device("cpu"));
  watch(elsewhere);
  check(elsewhere.run(make_kernel("mix_other")));
  EXPECT_GE(seen_["gpu:0"].startup_seconds, kLoading.count());
}

TEST_F(History, ALaterRouteDoesNotWinByStartingSooner) {
  start_controlled({"gpu", "alt"}, {.tuning = PP_TUNING_ON});
  {
    const auto out = make_buffer(4);
    check(MockLaunch(whole(out), {}, device("alt")).run(make_kernel("mix")));
  }
  open({.tuning = PP_TUNING_ON});
  EXPECT_EQ(run(1), "g");
}

TEST_F(History, TuningAheadCountsItsTrialsDown) {
  begin(PP_TUNING_AHEAD);
  const auto kernel = make_kernel("mix");
  run(kernel, 1);
  EXPECT_GT(statistics().trials_left, 0U);
  EXPECT_TRUE(run(kernel, 20).ends_with("cc"));
  EXPECT_EQ(statistics().trials_left, 0U);
  EXPECT_GE(statistics().trials, 8U);
}

TEST_F(History, TuningAheadJudgesEachDeviceAfterItsVariantsHaveRaced) {
  begin(PP_TUNING_AHEAD);
  const auto kernel = make_kernel("mix");
  for (const uint32_t group_size : {2, 4, 8}) {
    check(pp_kernel_add_source(kernel.get(), "mock", "source", "mix", group_size));
  }
  EXPECT_TRUE(run(kernel, 200).ends_with("cc"));
  EXPECT_GE(seen_["cpu:0"].samples, 3U);
  EXPECT_EQ(statistics().trials_left, 0U);
}

TEST_F(History, TuningAheadForgetsABusySpell) {
  begin(PP_TUNING_AHEAD);
  EXPECT_TRUE(run(12).ends_with("c"));
  begin(PP_TUNING_AHEAD, 1e-3);
  EXPECT_TRUE(run(40).ends_with("g"));
}

TEST_F(History, ADriverThatRanOutOfMemoryIsSeldomAskedAgain) {
  const ScopedEnv full("MOCK_NO_MEMORY", "gpu");
  begin(PP_TUNING_OFF);
  EXPECT_EQ(run(200), std::string(200, 'c'));
  EXPECT_LT(count("gpu allocate"), 30);
}

TEST_F(History, ListingDevicesDoesNotForbidAFork) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto list_and_fork = [&] {
    begin(PP_TUNING_ON);
    devices();
    context_.reset();
    int status = 1;
    if (fork() == 0) {
      pp_context* context = nullptr;
      _exit(pp_context_create(nullptr, &context));
    }
    wait(&status);
    fs::remove_all(dir_ / "");
    _exit(status == 0 ? 0 : 1);
  };
  EXPECT_EXIT(list_and_fork(), testing::ExitedWithCode(0), "");
}

TEST_F(History, AKernelThatIsNoLongerLaunchedOwesNoTrials) {
  begin(PP_TUNING_AHEAD);
  const auto abandoned = make_kernel("mix");
  run(abandoned, 1);
  run(20);
  EXPECT_EQ(statistics().trials_left, 0U);
}

TEST_F(History, FrozenFollowsItAndOffIgnoresIt) {
  begin(PP_TUNING_AHEAD);
  run(12);
  begin(PP_TUNING_FROZEN, 1e-3);
  const auto files = cache_files();
  EXPECT_EQ(run(50), std::string(50, 'c'));
  begin(PP_TUNING_OFF);
  EXPECT_EQ(run(50), std::string(50, 'g'));
  begin(PP_TUNING_OFF);
  EXPECT_EQ(cache_files(), files);
}

TEST_F(History, BelongsToOneComputationAndOneToolchain) {
  begin(PP_TUNING_AHEAD);
  run(12);
  begin(PP_TUNING_FROZEN);
  {
    const auto other = make_bare_kernel();
    check(pp_kernel_add_source(other.get(), "mock", "another source", "mix", 1));
    EXPECT_EQ(run(other, 1), "g");
  }
  const ScopedEnv upgraded("MOCK_COMPILER", "mockcc 2");
  begin(PP_TUNING_FROZEN);
  EXPECT_EQ(run(1), "g");
}

TEST_F(History, ThatIsDamagedIsIgnoredAndReplaced) {
  const std::vector<std::function<std::string(std::string)>> damages{
      [](const std::string& bytes) { return bytes.substr(0, bytes.size() / 2); },
      [](std::string bytes) { return bytes.replace(bytes.size() - 20, 4, "\xff\xff\xff\xff"); },
      [](const std::string&) { return std::string("{\"written by\": \"another program\"}"); }};
  for (const auto& damage : damages) {
    begin(PP_TUNING_AHEAD);
    run(12);
    begin(PP_TUNING_FROZEN);
    EXPECT_EQ(run(1), "c");
    for (const auto& [path, bytes] : cache_files()) {
      write_file(path, damage(bytes));
    }
    begin(PP_TUNING_FROZEN);
    EXPECT_EQ(run(1), "g");
  }
}

TEST_F(History, SurvivesProcessesThatWriteItAtOnceAndExitWithLiveHandles) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a fresh process, where no driver has started
  const auto race = [&] {
    begin(PP_TUNING_OFF);
    for (int child = 0; child < 8; ++child) {
      if (fork() == 0) {
        begin(PP_TUNING_AHEAD);
        static const auto* const kernel = new Handle<pp_kernel>(make_kernel("mix"));
        run(*kernel, 12);
        std::exit(HasFailure() ? 1 : 0);
      }
    }
    bool is_sound = true;
    for (int status = 0; wait(&status) > 0;) {
      is_sound = is_sound && status == 0;
    }
    begin(PP_TUNING_FROZEN);
    is_sound = is_sound && run(1) == "c" && seen_["gpu:0"].samples >= 3;
    fs::remove_all(dir_ / "");
    _exit(is_sound ? 0 : 1);
  };
  EXPECT_EXIT(race(), testing::ExitedWithCode(0), "");
}

TEST_F(History, CalibrationIsDoneOnceWithinTheLimitAndIsNotTheApplications) {
  constexpr uint64_t kLimit = 1 << 20;
  for (const bool is_first : {true, false}) {
    begin(PP_TUNING_ON, 0.5, kLimit);
    const int copies = count("gpu copy");
    EXPECT_EQ(run(1), "g");
    EXPECT_EQ(count("gpu copy") - copies > 3, is_first);
    EXPECT_EQ(statistics().bytes_moved, 3 * kBytes);
    EXPECT_LE(mock_.peak_bytes[0], kLimit);
    EXPECT_LT(mock_.held_bytes[0], 3 * kBytes);
  }
}

TEST_F(History, ALearningLaunchAllocatesNothingAndSeldomTimes) {
  const ScopedEnv no_journal("MOCK_JOURNAL", std::nullopt);  // whose file a sanitizer would count
  start_controlled({"gpu", "alt", "far", "cpu"}, {.tuning = PP_TUNING_ON});
  const auto kernel = make_kernel("mix");
  const auto out = make_buffer(64);
  MockLaunch launch(whole(out), {}, nullptr);
  for (int i = 0; i < 100; ++i) {
    launch.desc.flags = i < 50 ? PP_LAUNCH_TIMED : 0;  // so that the plugin makes its events now
    check(launch.run(kernel));
  }
  const int records = mock_.calls["event_record"];
  const uint64_t before = allocation_count();
  for (int i = 0; i < 2000; ++i) {
    check(launch.run(kernel));
  }
  EXPECT_EQ(allocation_count(), before);
  EXPECT_LT(mock_.calls["event_record"] - records, 40);
}

TEST_F(History, DataThatIsAlwaysEvictedIsNotTakenToStay) {
  constexpr uint64_t kLarge = 1 << 20;
  start({"gpu", "cpu"}, 3 * kLarge / 2);
  check(pp_device_start(device("gpu")));
  const std::array kernels{make_kernel("mix"), make_kernel("mix")};
  const std::array buffers{make_buffer(Bytes(kLarge, 1)), make_buffer(Bytes(kLarge, 2))};
  for (int trip = 0; trip < 40; ++trip) {
    MockLaunch launch(whole(buffers[trip % 2]), {}, nullptr);
    launch.desc.work.bytes = kLarge;
    launch.desc.trip_count = 1e6;
    check(launch.run(kernels[trip % 2]));
  }
  EXPECT_GT(statistics().evictions, 0U);
  EXPECT_LT(statistics().evictions, 10U);
}

TEST_F(History, AnUnknownModeIsRefused) {
  const ScopedEnv mode("PP_TUNING", "fast");
  pp_context* context = nullptr;
  EXPECT_TRUE(fails(pp_context_create(nullptr, &context), PP_ERROR_INVALID_ARGUMENT,
                    "PP_TUNING is 'fast'"));
}

}  // namespace
}  // namespace pp::test
