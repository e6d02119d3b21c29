// Queues, the pool and eviction: what may overlap, what is waited for, and what is reused.
#include <algorithm>
#include <thread>

#include "fixture.hpp"

namespace pp::test {
namespace {

constexpr uint64_t kSmall = 100;
constexpr uint64_t kLarge = 40'000;  // too large for a transfer to join the kernels' queues

class Queues : public Runtime {
 protected:
  void begin(const Names& plugins = {"gpu"}, uint64_t memory_limit = 0) {
    mock_.keeps_work = true;
    start_controlled(plugins, {.memory_limit = memory_limit});
    mix_ = make_kernel("mix");
  }

  // Returns the kernel's piece of work.
  MockWork run(pp_view out, pp_view in = {},
               const std::function<void(pp_launch_desc&)>& edit = {}) {
    MockLaunch launch(out, in, device("gpu"), 1);
    if (edit) {
      edit(launch.desc);
    }
    check(launch.run(mix_));
    return mock_.work.back();
  }

  // Zeros, on an idle device.
  Handle<pp_buffer> make_resident(uint64_t size) {
    Handle<pp_buffer> buffer = make_buffer(size);
    run(whole(buffer));
    check(pp_buffer_write(whole(buffer), Bytes(size, 0).data()));
    check(pp_context_finish(context_.get()));
    return buffer;
  }

  MockWork latest(std::string_view entry) {
    return *std::ranges::find(mock_.work.rbegin(), mock_.work.rend(), entry, &MockWork::entry);
  }

  int events() { return count("gpu record") + count("gpu queue wait"); }

  Handle<pp_kernel> mix_;
};

TEST_F(Queues, IndependentLaunchesOverlapUntilOneNeedsThemAll) {
  begin();
  const auto data = make_resident(2 * kSmall);
  const auto shared = make_buffer(Bytes(kSmall, 5));
  const pp_view low{data.get(), 0, kSmall};
  const pp_view high{data.get(), kSmall, kSmall};
  const MockWork first = run(low, whole(shared));
  const MockWork second = run(high, whole(shared));
  EXPECT_TRUE(may_overlap(first, second)) << "they write different bytes, and both only read";
  const MockWork join = run(whole(shared), {data.get(), kSmall / 2, kSmall});
  EXPECT_FALSE(may_overlap(first, join));
  EXPECT_FALSE(may_overlap(second, join));
  EXPECT_EQ(read(whole(shared)), Bytes(kSmall, 3 * 5 + 6 + 1));
}

TEST_F(Queues, WarmChainsKeepToTheirQueuesWithNoEvents) {
  begin();
  mix_ = with_plan({dispatch("mix")}, {64});
  const std::array data{make_resident(kSmall), make_resident(kSmall), make_resident(kSmall),
                        make_resident(kSmall)};
  const auto round = [&](size_t to) {
    return std::pair{run(whole(data[to]), whole(data[1 - to])),
                     run(whole(data[2 + to]), whole(data[3 - to]))};
  };
  const auto [first_left, first_right] = round(0);
  const int events_before = events();
  const int allocations = count("gpu allocate");
  for (size_t i = 1; i < 20; ++i) {
    const auto [left, right] = round(i % 2);
    EXPECT_EQ(left.queue, first_left.queue);
    EXPECT_EQ(right.queue, first_right.queue);
    EXPECT_TRUE(may_overlap(left, right));
  }
  EXPECT_EQ(events(), events_before);
  EXPECT_EQ(count("gpu allocate"), allocations) << "each queue keeps its scratch";
}

TEST_F(Queues, BriefLaunchesAreNotWorthAnotherQueue) {
  begin();
  const auto a = make_resident(kSmall);
  const auto b = make_resident(kSmall);
  const int events_before = events();
  const auto brief = [](pp_launch_desc& desc) { desc.work = {.bytes = 2 * kSmall}; };
  run(whole(a), {}, brief);
  run(whole(b), {}, brief);
  run(whole(a), whole(b), brief);
  EXPECT_EQ(events(), events_before);
}

TEST_F(Queues, ATimedLaunchHasTheDeviceToItself) {
  begin();
  const std::array data{make_resident(kSmall), make_resident(kSmall), make_resident(kSmall)};
  const MockWork before = run(whole(data[0]));
  const MockWork timed =
      run(whole(data[1]), {}, [](pp_launch_desc& desc) { desc.flags = PP_LAUNCH_TIMED; });
  EXPECT_FALSE(may_overlap(before, timed));
  EXPECT_FALSE(may_overlap(timed, run(whole(data[0]))));
  EXPECT_FALSE(may_overlap(timed, run(whole(data[2]))));
}

TEST_F(Queues, AnUploadOverlapsTheKernelBeforeIt) {
  begin();
  const auto sum = make_resident(kLarge);
  MockWork kernel = run(whole(sum));
  Bytes expected(kLarge, 1);
  for (unsigned i = 0; i < 8; ++i) {
    const Bytes part = random_bytes(kLarge, i);
    const MockWork next = run(whole(sum), whole(make_buffer(part)));
    EXPECT_TRUE(may_overlap(kernel, latest("upload"))) << i;
    run_mock_kernel(true, expected.data(), part.data(), {.k = 1}, kLarge);
    kernel = next;
  }
  EXPECT_EQ(count("gpu allocate"), 3) << "the inputs take turns in two blocks";
  EXPECT_TRUE(read(whole(sum)) == expected);
}

TEST_F(Queues, ADownloadWaitsOnlyForTheWorkThatWroteItsRange) {
  begin();
  for (const uint64_t size : {kSmall, kLarge}) {
    constexpr uint64_t kParts = 5;  // more than there are queues
    const auto data = make_resident(kParts * size);
    std::vector<MockWork> kernels;
    for (uint64_t i = 0; i < kParts; ++i) {
      kernels.push_back(run({data.get(), i * size, size}));
    }
    EXPECT_EQ(read({data.get(), 0, size}), Bytes(size, 1));
    for (uint64_t i = 0; i < kParts; ++i) {
      EXPECT_EQ(may_overlap(kernels[i], latest("download")), i != 0) << size << ", part " << i;
    }
  }
}

TEST_F(Queues, ASnapshotIsReadWhileItsChainGoesOn) {
  begin();
  const auto state = make_resident(kSmall);
  const auto snapshot = make_resident(kSmall);
  for (int round = 0; round < 4; ++round) {
    run(whole(snapshot), whole(state));
    const MockWork next = run(whole(state));
    read(whole(snapshot));
    EXPECT_EQ(may_overlap(next, latest("download")), round != 0) << "it learns from the first";
  }
}

TEST_F(Queues, ManyRangesInFlightStayInOrder) {
  begin();
  const auto data = make_resident(kSmall);
  Bytes expected(kSmall, 0);
  for (uint64_t i = 0; i < 4 * kSmall; ++i) {
    const uint64_t to = i * 37 % kSmall;
    const uint64_t from = i * 11 % kSmall;
    run({data.get(), to, 1}, {data.get(), from, 1});
    run_mock_kernel(true, &expected[to], &expected[from], {.k = 1}, 1);
  }
  for (uint64_t i = 0; i < kSmall; ++i) {
    EXPECT_EQ(read({data.get(), i, 1}).front(), expected[i]);
  }
}

TEST_F(Queues, ACpuAndAGpuDoNotWaitForEachOther) {
  begin({"gpu", "cpu"});
  const auto data = make_buffer(Bytes(2 * kSmall, 1));
  for (int round = 0; round < 2; ++round) {
    run({data.get(), 0, kSmall});
    run({data.get(), kSmall, kSmall}, {},
        [&](pp_launch_desc& desc) { desc.device = device("cpu"); });
  }
  EXPECT_EQ(count("gpu finish") + count("cpu finish"), 0);
  EXPECT_EQ(read(whole(data)), Bytes(2 * kSmall, 13));
}

TEST_F(Queues, TransfersAreRightAtEverySizeAndAlignment) {
  constexpr uint64_t kMost = (uint64_t{9} << 20) + 77;
  begin();
  const Bytes input = random_bytes(kMost + 64, 1);
  const auto exercise = [&](const Handle<pp_buffer>& data, uint64_t skew) {
    for (const uint64_t size :
         std::array<uint64_t, 7>{1, 16384, 32769, 262145, 1 << 20, (5 << 18) + 1, kMost - skew}) {
      const auto first = input.begin() + static_cast<int64_t>((size + skew) % 61);
      const pp_view view{data.get(), skew, size};
      EXPECT_OK(pp_buffer_write(view, &*first));
      Bytes got(skew + size + 1, 0xee);
      EXPECT_OK(pp_buffer_read(view, &got[skew]));
      EXPECT_TRUE(std::equal(first, first + static_cast<int64_t>(size), &got[skew])) << size;
      EXPECT_EQ(got.back(), 0xee);
    }
  };
  const std::array data{make_resident(kMost), make_resident(kMost)};
  const std::jthread other([&] { exercise(data[0], 0); });
  exercise(data[1], 3);
}

TEST_F(Queues, CallsOnArraysOfNearlyOneSizeAllocateOnce) {
  begin();
  for (const size_t size : {50'000, 50'100, 51'000, 40'000}) {
    Bytes memory(size, 1);
    const pp_host_span span{memory.data(), size};
    pp_view view{};
    check(pp_buffer_borrow(context_.get(), &span, 1, &view));
    run(view);
    check(pp_buffer_release(view.buffer));
    EXPECT_EQ(memory, Bytes(size, 4));
  }
  EXPECT_EQ(count("gpu allocate"), 1);
}

TEST_F(Queues, ThePoolKeepsWhatALargeCallUsed) {
  begin();
  for (int call = 0; call < 2; ++call) {
    const std::array data{make_buffer(uint64_t{130} << 20), make_buffer(uint64_t{130} << 20)};
    run({data[0].get(), 0, 1}, {data[1].get(), 0, 1});
    EXPECT_EQ(read({data[0].get(), 0, 1}), Bytes{1});
  }
  EXPECT_EQ(count("gpu allocate"), 2);
}

TEST_F(Queues, ASweepOfTwiceTheLimitKeepsItAndStillFindsData) {
  constexpr size_t kArrays = 16;
  constexpr uint64_t kLimit = kArrays / 2 * kLarge;
  constexpr int kSweeps = 8;
  begin({"gpu"}, kLimit);
  std::vector<Bytes> expected;
  std::vector<Handle<pp_buffer>> data;
  for (unsigned i = 0; i < kArrays; ++i) {
    data.push_back(make_buffer(expected.emplace_back(random_bytes(kLarge, i))));
  }
  for (size_t i = 0; i < kSweeps * kArrays; ++i) {
    run(whole(data[i % kArrays]));
    run_mock_kernel(true, expected[i % kArrays].data(), nullptr, {.k = 1}, kLarge);
  }
  // Going by age would miss every time, and the best possible is a little over half of the time.
  const uint64_t misses = statistics().evictions + kArrays / 2;
  EXPECT_LT(misses, kSweeps * kArrays * 7 / 10);
  EXPECT_EQ(statistics().bytes_moved, (misses + statistics().evictions) * kLarge);
  EXPECT_EQ(count("gpu allocate"), kArrays / 2) << "an evicted buffer's block is used again";
  EXPECT_EQ(statistics().peak_device_bytes, kLimit);
  EXPECT_EQ(mock_.peak_bytes[0], kLimit);
  for (size_t i = 0; i < kArrays; ++i) {
    EXPECT_TRUE(read(whole(data[i])) == expected[i]);
  }
}

TEST_F(Queues, EvictingWhatIsCleanCopiesNothingAndLeavesOtherWorkRunning) {
  begin({"gpu"}, 3 * kLarge);
  const auto busy = make_resident(kLarge);
  const auto out = make_resident(kLarge);
  const auto clean = make_buffer(Bytes(kLarge, 1));
  const auto next = make_buffer(Bytes(kLarge, 2));
  run(whole(out), whole(clean));
  const MockWork unrelated = run(whole(busy));
  const uint64_t moved = statistics().bytes_moved;
  run(whole(out), whole(next));
  EXPECT_EQ(statistics().evictions, 1U);
  EXPECT_EQ(statistics().bytes_moved - moved, kLarge);
  EXPECT_TRUE(may_overlap(unrelated, latest("upload")));
  EXPECT_EQ(read(whole(out)), Bytes(kLarge, 9));
}

}  // namespace
}  // namespace pp::test
