// The core's tuning.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "tuning/fixture.hpp"
#include "tuning/ledger.hpp"

namespace pp::test {
namespace {

namespace fs = std::filesystem;

TEST_F(Tuning, AShortJobRunsTheFirstVariantAndCompilesNothingMore) {
  begin({{"usual"}, {"fast", 0.5}});
  launch(kLaunchesBeforeTuning - 1);
  EXPECT_EQ(runs_, (std::map<std::string, int>{{"usual", kLaunchesBeforeTuning - 1}}));
  EXPECT_EQ(kept_, 0);
  EXPECT_EQ(statistics().compiles, 1);
  EXPECT_EQ(statistics().trials, 0);
}

TEST_F(Tuning, ALongJobFindsTheFastestAndCutsLosersEarly) {
  begin({{"usual"}, {"awful", 10}, {"slow", 1.5}, {"fast", 0.5}, {"close", 0.51}});
  EXPECT_EQ(settle(), "fast");
  EXPECT_EQ(runs_["awful"], 2);
  EXPECT_EQ(runs_["slow"], 3);
  const Seen fast = list()["fast"];
  EXPECT_EQ(fast.state, PP_VARIANT_IN_USE);
  EXPECT_GE(fast.samples, 3);
  EXPECT_NEAR(fast.median_seconds, 0.5 * kMillisecond, 1e-9);
  EXPECT_EQ(fast.registers, 32);
  EXPECT_EQ(list()["usual"].state, PP_VARIANT_SLOWER);
  EXPECT_EQ(statistics().trials_left, 0);
  kernel_.reset();
  EXPECT_EQ(dropped_, kept_.load());
}

TEST_F(Tuning, ASettledLaunchAllocatesAndTimesNothing) {
  begin({{"usual"}, {"fast", 0.5}}, PP_TUNING_AHEAD);
  settle();
  check(pp_context_set_tuning(context_.get(), PP_TUNING_ON));
  mock_.clock = nullptr;
  const int records = mock_.calls["event_record"];
  const uint64_t allocations = allocation_count();
  launch(30);
  EXPECT_EQ(allocation_count(), allocations);
  EXPECT_EQ(mock_.calls["event_record"], records);
}

TEST_F(Tuning, SlowTrialsStayWithinTheirShareOfTheRun) {
  begin({{"usual"}, {"a", 101}, {"b", 101}, {"c", 101}, {"d", 101}});
  mock_.early_queries = 0;
  EXPECT_EQ(settle(), "usual");
  EXPECT_GE(runs_["usual"], 20 * 7 * 99);  // all but the last of 8 trials have been paid for
}

TEST_F(Tuning, NeitherAFirstSampleNorAnOutlierNorADriftDecides) {
  begin({{"usual"}, {"fast", 0.8}, {"lucky", 1.1}}, PP_TUNING_AHEAD);
  disturb_ = [](const std::string& name, int run) {
    const double drift = 1 + 0.05 * run;
    return name == "fast" && (run == 0 || run == 2) ? 50
           : name == "lucky" && run == 3            ? 0.1
                                                    : drift;
  };
  EXPECT_EQ(settle(), "fast");
}

TEST_F(Tuning, ASmallGainCountsOnlyIfTheFirstVariantsTimesAgree) {
  begin({{"usual"}, {"slightly", 0.98}}, PP_TUNING_AHEAD);
  EXPECT_EQ(settle(), "slightly");
  disturb_ = [](const std::string&, int run) { return 1 + 0.02 * (run % 2); };
  make();
  EXPECT_EQ(settle(), "usual");
}

TEST_F(Tuning, OnlyAClearGainUnseatsTheFirstVariantOrChangesRounding) {
  begin({{"usual"}, {"barely", 0.995}, {"regrouped", 0.94, PP_PLAN_ROUNDS_DIFFERENTLY}},
        PP_TUNING_AHEAD);
  EXPECT_EQ(settle(), "usual");
  EXPECT_EQ(list()["barely"].reason, "not faster by enough");
  variants_ = {{"usual"}, {"regrouped", 0.49, PP_PLAN_ROUNDS_DIFFERENTLY}, {"same", 0.5}};
  make();
  EXPECT_EQ(settle(), "same");
  variants_[1].milliseconds = 0.4;
  make();
  EXPECT_EQ(settle(), "regrouped");
}

TEST_F(Tuning, UnfitRivalsAreDroppedAndFailNoLaunch) {
  mock_.describe = [](const MockWork& work, pp_resources& resources) {
    resources.spilled_bytes = work.source == "spills" ? 480 : 0;
    resources.max_group_size = work.source == "heavy" ? 32 : 1024;
  };
  proposal_ = PP_ERROR_INTERNAL;
  begin({{"usual"},
         {"spills", 0.1},
         {.name = "heavy", .group_size = 64},
         {.name = "huge", .group_size = 2048},
         {.name = "missing", .kind = "none"},
         {.name = "refused", .kind = "bad"},
         {.name = "greedy", .scratch = uint64_t{1} << 40},
         {"fast", 0.5}},
        PP_TUNING_AHEAD);
  EXPECT_EQ(settle(), "usual");
  EXPECT_EQ(list()["(the provider's others)"].reason, "out of ideas");

  make(false);
  for (const Variant& variant : variants_) {
    check(add(variant));
  }
  EXPECT_EQ(settle(), "fast");
  for (const auto& [name, reason] : {std::pair{"spills", "spills 480 bytes"},
                                     {"heavy", "groups of only 32"},
                                     {"huge", "max_group_size"},
                                     {"missing", "no such entry"},
                                     {"refused", "launching"},
                                     {"greedy", "memory"}}) {
    EXPECT_EQ(list()[name].state, PP_VARIANT_DROPPED) << name;
    EXPECT_TRUE(contains(list()[name].reason, reason));
  }
}

TEST_F(Tuning, ARivalThatDoesNotCompileIsDropped) {
  begin({{"usual"}, {"fast", 0.5}}, PP_TUNING_AHEAD);
  mock_.injection = {"compile", 1, PP_ERROR_COMPILE, Reach::kThatFunction};
  EXPECT_EQ(settle(), "usual");
  EXPECT_EQ(list()["fast"].state, PP_VARIANT_DROPPED);
  mock_.injection = {};
  reopen();
  EXPECT_EQ(settle(), "fast");
}

TEST_F(Tuning, ALaunchsOwnMistakeIsNotHeldAgainstARival) {
  begin({{"usual"}, {"fast", 0.5}}, PP_TUNING_AHEAD);
  launch(2);
  void* data = nullptr;
  check(pp_buffer_map(whole(out_), PP_ACCESS_READ, &data));
  EXPECT_THROW(launch(), std::runtime_error);
  check(pp_buffer_unmap(whole(out_)));
  EXPECT_EQ(settle(), "fast");
}

TEST_F(Tuning, AStoredWinnerThatCannotRunGivesWayToTheFirstVariant) {
  begin({{"usual"}, {.name = "fast", .milliseconds = 0.5, .scratch = 1 << 20}}, PP_TUNING_AHEAD);
  ASSERT_EQ(settle(), "fast");
  open({.memory_limit = 1 << 19, .tuning = PP_TUNING_ON});
  make();
  EXPECT_EQ(settle(), "usual");
  EXPECT_EQ(list()["fast"].state, PP_VARIANT_DROPPED);
  const int kept = kept_;
  ++key_;
  EXPECT_EQ(launch(), "usual");
  EXPECT_EQ(kept_, kept) << "another key does not ask for it again";
  reopen();
  EXPECT_EQ(launch(), "fast");
}

TEST_F(Tuning, AheadCountsDownItsTrials) {
  begin({{"usual"}, {"fast", 0.5}, {"slow", 2}}, PP_TUNING_AHEAD);
  int launches = 0;
  for (uint64_t left = UINT64_MAX; left > 0; ++launches) {
    launch();
    ASSERT_LE(statistics().trials_left, left);
    left = statistics().trials_left;
  }
  EXPECT_EQ(last_, "fast");
  EXPECT_EQ(statistics().trials, launches - 2);
  ++key_;
  work_ *= 8;
  launch(3);
  EXPECT_GT(statistics().trials_left, 0);
  kernel_.reset();
  EXPECT_EQ(statistics().trials_left, 0);
}

TEST_F(Tuning, AheadForgivesWhatIsNoLongerLaunched) {
  begin({{"usual"}, {"fast", 0.5}}, PP_TUNING_AHEAD);
  launch();
  check(pp_context_finish(context_.get()));
  check(pp_context_finish(context_.get()));
  EXPECT_GT(statistics().trials_left, 0);
  for (int size = 0; size < 12; ++size) {
    work_ *= 4;
    EXPECT_LT(tune([&] { launch(); }), kEndless);
    EXPECT_EQ(list()["fast"].state, PP_VARIANT_IN_USE);
  }
  work_ *= 4;
  launch();
  check(pp_context_set_tuning(context_.get(), PP_TUNING_ON));
  EXPECT_LT(statistics().trials_left, 20) << "only placement's are left";
}

TEST_F(Tuning, AheadEndsThoughKeysNeverRepeatOrAreForgotten) {
  begin({{"usual"}, {"fast", 0.5}}, PP_TUNING_AHEAD);
  const auto launch_new_key = [&] {
    ++key_;
    launch();
  };
  EXPECT_LT(tune(launch_new_key), kEndless);
  make();
  const auto sweep = [&] {
    for (key_ = 0; key_ < 33; ++key_) {
      launch();
    }
  };
  EXPECT_LT(tune(sweep), kEndless);
  check(pp_context_set_tuning(context_.get(), PP_TUNING_ON));
  check(pp_context_set_tuning(context_.get(), PP_TUNING_AHEAD));
  tune([&] { launch(); });
  EXPECT_EQ(list()["fast"].state, PP_VARIANT_IN_USE);
}

TEST_F(Tuning, ALaterRunCompilesOnlyTheWinnerWhateverItsKey) {
  begin({{"usual"}, {"slow", 2}, {"fast", 0.5}}, PP_TUNING_AHEAD);
  settle();
  for (const auto& entry : fs::recursive_directory_iterator(dir_ / "cache")) {
    if (entry.is_regular_file() && read_file(entry).find("compiled ") != std::string::npos) {
      fs::remove(entry);
    }
  }
  reopen();
  key_ = 77;
  work_ *= 1.5;
  launch(4 * kLaunchesBeforeTuning);
  EXPECT_EQ(runs_, (std::map<std::string, int>{{"fast", 4 * kLaunchesBeforeTuning}}));
  EXPECT_EQ(statistics().compiles, 1);
  EXPECT_EQ(statistics().trials, 0);
  EXPECT_NEAR(list()["slow"].median_seconds, 2 * kMillisecond, 1e-9);
}

TEST_F(Tuning, AWinnerHoldsOnlyForItsKernelSizeAndCompiler) {
  begin({{"usual"}, {"fast", 0.5}}, PP_TUNING_AHEAD);
  settle();
  reopen();
  EXPECT_EQ(launch(), "fast");
  work_ *= 4;
  EXPECT_EQ(launch(), "usual");
  work_ /= 4;
  EXPECT_EQ(launch(), "fast");
  for (const char* identity : {"edited", static_cast<const char*>(nullptr)}) {
    identity_ = identity;
    make();
    EXPECT_EQ(launch(), "usual");
  }
  identity_ = "sample";
  variants_[1].name = "renamed";
  make();
  EXPECT_EQ(launch(), "usual");
  variants_[1].name = "fast";
  const ScopedEnv newer("MOCK_COMPILER", "mockcc 2");
  reopen();
  EXPECT_EQ(launch(), "usual");
}

TEST_F(Tuning, ADamagedResultIsIgnoredAndReplaced) {
  begin({{"usual"}, {"fast", 0.5}}, PP_TUNING_AHEAD);
  settle();
  for (const auto& entry : fs::recursive_directory_iterator(dir_ / "cache")) {
    if (entry.is_regular_file() && read_file(entry).find("perfport tuning") != std::string::npos) {
      fs::resize_file(entry, entry.file_size() - 3);
    }
  }
  reopen();
  EXPECT_EQ(launch(), "usual");
  EXPECT_EQ(settle(), "fast");
  reopen();
  EXPECT_EQ(launch(), "fast");
}

TEST(TuningFormat, OnlyAWholeTableUnderItsOwnSealIsRead) {
  using namespace runtime;
  const Table table{{"", 0, PP_VARIANT_SLOWER, "slower", 9, 2e-6},
                    {"a b\nc", 1, PP_VARIANT_IN_USE, "", 9, 1e-6}};
  const std::string bytes = write_table(table, "seal");
  ASSERT_EQ(read_table(bytes, "seal").size(), 2);
  EXPECT_EQ(write_table(read_table(bytes, "seal"), "seal"), bytes);
  EXPECT_TRUE(read_table(bytes, "other").empty());
  EXPECT_TRUE(read_table("perfport tuning 2" + bytes.substr(bytes.find('\0')), "seal").empty());
  EXPECT_TRUE(read_table(write_table({table[1], table[1]}, "seal"), "seal").empty());
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_TRUE(read_table(bytes.substr(0, size), "seal").empty()) << size;
  }
}

TEST_F(Tuning, FrozenFollowsWhatIsStoredAndOffIgnoresIt) {
  begin({{"usual"}, {"fast", 0.5}}, PP_TUNING_FROZEN);
  EXPECT_EQ(launch(4 * kLaunchesBeforeTuning), "usual");
  EXPECT_EQ(kept_, 0);
  reopen(PP_TUNING_AHEAD);
  settle();
  reopen(PP_TUNING_FROZEN);
  EXPECT_EQ(launch(), "fast");
  check(pp_context_set_tuning(context_.get(), PP_TUNING_OFF));
  EXPECT_EQ(launch(), "usual");
  reopen(PP_TUNING_OFF);
  EXPECT_EQ(launch(), "usual");
  check(pp_context_set_tuning(context_.get(), PP_TUNING_FROZEN));
  EXPECT_EQ(launch(), "fast");
  EXPECT_EQ(statistics().trials, 0);
}

TEST_F(Tuning, AheadMeasuresAfresh) {
  begin({{"usual"}, {"fast", 0.5}}, PP_TUNING_AHEAD);
  settle();
  variants_[1].milliseconds = 2;
  reopen();
  EXPECT_EQ(launch(), "fast");
  check(pp_context_set_tuning(context_.get(), PP_TUNING_AHEAD));
  launch();
  EXPECT_EQ(settle(), "usual");
  reopen();
  EXPECT_EQ(launch(), "usual");
}

TEST_F(Tuning, HandWrittenPlansRaceAProviderEvenIfAddedLate) {
  begin({{"usual"}}, PP_TUNING_AHEAD);
  EXPECT_EQ(settle(), "usual");
  const Variant mine{"mine", 0.25};
  check(add(mine));
  mock_.clock = [&](const MockWork& work) {
    last_ = work.source;
    return work.source == mine.name ? kMillisecond / 4 : kMillisecond;
  };
  EXPECT_EQ(settle(), "mine");
}

TEST_F(Tuning, LaunchesAndForksGoOnWhileARivalCompiles) {
  begin_held();
  EXPECT_EQ(launch(kLaunchesBeforeTuning), "usual");
  const pid_t child = fork();
  if (child == 0) {
    kernel_.reset();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  mock_.release_compiles();
  EXPECT_EQ(settle(), "fast");
}

TEST_F(Tuning, ReleaseWaitsForTheCompileThatIsUnderWay) {
  begin_held();
  std::thread releaser([&] { mock_.release_compiles(); });
  kernel_.reset();
  EXPECT_EQ(statistics().compiles, 2);
  EXPECT_EQ(dropped_, 1);
  out_.reset();
  context_.reset();
  EXPECT_EQ(mock_.live_objects, 0);
  releaser.join();
}

TEST_F(Tuning, ExitHandlersRunOnlyOnceCompilesAreOver) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exit_while_compiling = [&] {
    static const auto is_idle = [&] {
      fs::remove_all(dir_.path());
      const std::lock_guard lock(mock_.mutex);
      return !mock_.held_source;
    };
    begin_held();
    std::atexit([] { _exit(is_idle() ? 0 : 1); });
    std::thread([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      mock_.release_compiles();
    }).detach();
    std::exit(2);
  };
  EXPECT_EXIT(exit_while_compiling(), testing::ExitedWithCode(0), "");
}

TEST_F(Tuning, ThreadsShareOneRace) {
  begin({{"usual"}, {"fast", 0.5}, {"slow", 2}}, PP_TUNING_AHEAD);
  mock_.clock = [](const MockWork& work) { return work.source == "fast" ? 1e-4 : kMillisecond; };
  const auto work = [&] {
    const Handle<pp_buffer> out = make_buffer(kBytes);
    uint8_t expected = 0;
    for (int i = 0; i < 50 || statistics().trials_left > 0; ++i) {
      MockLaunch one(whole(out), {}, device("gpu"), 1);
      one.desc.key = key_;
      one.desc.work.bytes = work_;
      EXPECT_OK(one.run(kernel_));
      expected = static_cast<uint8_t>(3 * expected + 1);
    }
    EXPECT_EQ(read(whole(out)), Bytes(kBytes, expected));
  };
  { const std::array threads{std::jthread(work), std::jthread(work), std::jthread(work)}; }
  EXPECT_EQ(list()["fast"].state, PP_VARIANT_IN_USE);
}

TEST_F(Tuning, HalfAProposerIsRefused) {
  begin({{"usual"}});
  const pp_provider provider{
      .struct_size = sizeof provider,
      .provide = [](void*, pp_device*, const pp_launch_desc*, pp_plan_list*) { return 0; },
      .drop = [](void*) {}};
  EXPECT_TRUE(fails(pp_kernel_add_provider(kernel_.get(), &provider), PP_ERROR_INVALID_ARGUMENT,
                    "keep, propose and drop"));
}

}  // namespace
}  // namespace pp::test
