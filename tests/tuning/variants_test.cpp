// What runs, and what is listed, once there are variants to tell apart.
#include <perfport/loop.h>

#include <thread>

#include "tuning/fixture.hpp"

namespace pp::test {
namespace {

TEST_F(Tuning, EachStepOfAReplayRunsTheWinnerForItsSize) {
  begin({{"usual"}, {"fast", 0.5}}, PP_TUNING_AHEAD);
  settle();
  check(pp_context_set_tuning(context_.get(), PP_TUNING_FROZEN));
  MockLaunch tuned(whole(out_), {}, device("gpu"), 1);
  MockLaunch larger(whole(out_), {}, device("gpu"), 1);
  tuned.desc.key = larger.desc.key = key_;
  tuned.desc.work.bytes = work_;
  larger.desc.work.bytes = 4 * work_;
  const pp_loop_step steps[] = {{kernel_.get(), &tuned.desc}, {kernel_.get(), &larger.desc}};
  const pp_loop_desc loop{sizeof loop, steps, 2, 400};
  runs_.clear();
  check(pp_launch_loop(&loop));
  check(pp_context_finish(context_.get()));
  EXPECT_GT(count("gpu graph launch"), 0);
  EXPECT_EQ(runs_, (std::map<std::string, int>{{"fast", 200}, {"usual", 200}}));
}

TEST_F(Tuning, SourcesWithOneEntryAreToldApart) {
  begin({{"usual"}}, PP_TUNING_AHEAD);
  mock_.clock = [&](const MockWork& work) {
    last_ = std::string(work.source) + std::to_string(work.group_size);
    return last_ == "b32" ? kMillisecond / 2 : kMillisecond;
  };
  const auto make_sources = [&](uint32_t last_group) {
    make(false);
    for (const auto& [source, group] : {std::pair{"a", 8U}, {"a", 32U}, {"b", last_group}}) {
      check(pp_kernel_add_source(kernel_.get(), "mock", source, "mix", group));
    }
  };
  make_sources(32);
  tune([&] { launch(); });
  EXPECT_EQ(list().size(), 3);
  open({.tuning = PP_TUNING_FROZEN});
  make_sources(32);
  EXPECT_EQ(launch(), "b32");
  make_sources(16);
  EXPECT_EQ(launch(), "a8");
}

TEST_F(Tuning, AWinnerDoesNotHoldForAnotherGeometry) {
  begin({{"usual"}, {"fast", 0.5}}, PP_TUNING_AHEAD);
  const auto make_plans = [&] {
    make(false);
    check(add(variants_[0]));
    check(add(variants_[1]));
  };
  make_plans();
  ASSERT_EQ(settle(), "fast");
  open({.tuning = PP_TUNING_FROZEN});
  make_plans();
  EXPECT_EQ(launch(), "fast");
  variants_[1].group_size = 2;
  make_plans();
  EXPECT_EQ(launch(), "usual");
}

TEST_F(Tuning, VariantsAreListedWhileALaunchWaitsForRivals) {
  begin({{"usual"}, {"fast", 0.5}}, PP_TUNING_AHEAD);
  in_provider_ = [&] { EXPECT_EQ(list()["usual"].state, PP_VARIANT_IN_USE); };
  launch();
  mock_.hold_compiles("fast");
  std::thread launcher([&] { launch(); });
  mock_.await_held_compiles(1);
  EXPECT_EQ(list()["usual"].reason, "tuning is under way");
  mock_.release_compiles();
  launcher.join();
}

TEST_F(Tuning, FrozenRunsEvictAlikeWhereverTheirBuffersLie) {
  start_controlled({"gpu"}, {.memory_limit = 2048, .tuning = PP_TUNING_FROZEN});
  const auto mix = make_kernel("mix");
  std::vector<Handle<pp_buffer>> buffers(16);
  // An allocator gives what was freed last first, so the second lot's addresses are out of order.
  for (int lot = 0; lot < 2; ++lot) {
    std::ranges::generate(buffers, [] { return Handle<pp_buffer>(); });
    std::ranges::generate(buffers, [&] { return make_buffer(1024); });
  }
  for (size_t i = 0; i + 8 < buffers.size(); ++i) {
    check(MockLaunch(whole(buffers[i]), whole(buffers[i + 8]), device("gpu")).run(mix));
    const auto newcomer = make_buffer(1024);
    const uint64_t moved = statistics().bytes_moved;
    check(MockLaunch(whole(newcomer), {}, device("gpu")).run(mix));
    EXPECT_EQ(statistics().bytes_moved - moved, 1024) << "the older one, which was written";
    buffers[i].reset();
    buffers[i + 8].reset();
  }
}

}  // namespace
}  // namespace pp::test
