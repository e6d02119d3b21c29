// Buffers: what moves and when, memory budgets, faults, and coherence against one plain memory.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <set>
#include <thread>

#include "fixture.hpp"

namespace pp::test {
namespace {

const Names kEveryMock{"gpu", "alt", "far", "cpu", "cpu2"};

// Applies random operations both to buffers and to plain vectors, and compares what is read.
class Model {
 public:
  static constexpr uint64_t kSize = 6001;

  Model(pp_context* context, std::vector<pp_device*> devices, const Handle<pp_kernel>& set,
        const Handle<pp_kernel>& mix, unsigned seed)
      : context_(context), devices_(std::move(devices)), set_(set), mix_(mix), random_(seed) {
    for (size_t i = 0; i < arrays_.size(); ++i) {
      arrays_[i].borrowed = i % 2 == 0;
      renew(arrays_[i]);
    }
  }

  void run(int steps) {
    for (int step = 0; step < steps && !testing::Test::HasFailure(); ++step) {
      Array& array = arrays_[below(arrays_.size())];
      const uint64_t choice = below(40);
      if (choice < 24) {
        launch(array, arrays_[below(arrays_.size())]);
      } else if (choice < 39) {
        access_from_host(array, choice % 5);
      } else {
        renew(array);
      }
    }
    for (Array& array : arrays_) {
      renew(array);
    }
  }

 private:
  struct Array {
    bool borrowed = false;
    Bytes expected;
    Bytes lent;
    Handle<pp_buffer> buffer;
  };

  uint64_t below(uint64_t limit) { return random_() % limit; }
  uint64_t some_size() { return below(4) == 0 ? kSize : below(below(2) == 0 ? 40 : kSize); }
  pp_view some_view(const Array& array, uint64_t size) {
    return {array.buffer.get(), below(kSize - size + 1), size};
  }

  void renew(Array& array) {
    if (array.buffer && array.borrowed) {
      check(pp_buffer_release(array.buffer.release()));
      EXPECT_TRUE(
          std::equal(array.expected.begin(), array.expected.end(), array.lent.end() - kSize));
    } else if (array.buffer) {
      EXPECT_TRUE(read(whole(array.buffer)) == array.expected);
    }
    pp_view view{};
    if (array.borrowed) {
      array.lent = random_bytes(kSize + below(16), random_());
      const pp_host_span span{array.lent.data() + array.lent.size() - kSize, kSize};
      array.expected.assign(array.lent.end() - kSize, array.lent.end());
      check(pp_buffer_borrow(context_, &span, 1, &view));
    } else {
      array.expected.assign(kSize, 0);
      const auto create = below(2) == 0 ? pp_buffer_create : pp_buffer_create_mailbox;
      check(create(context_, kSize, &view.buffer));
    }
    array.buffer.reset(view.buffer);
  }

  void launch(Array& out, Array& in) {
    const uint64_t size = some_size();
    const bool mix = &out == &in || below(2) == 0;
    MockLaunch call(some_view(out, size), some_view(in, size), devices_[below(devices_.size())],
                    below(256));
    call.scalars.first = below(2) * below(size + 1);
    call.desc.extent[0] = size - call.scalars.first;
    const std::array<pp_touch, 2> touches{
        {{call.scalars.first, call.desc.extent[0], mix ? PP_ACCESS_READ_WRITE : PP_ACCESS_DISCARD},
         {call.scalars.first, call.desc.extent[0], PP_ACCESS_READ}}};
    call.desc.touches = call.scalars.first != 0 ? touches.data() : nullptr;
    EXPECT_OK(call.run(mix ? mix_ : set_));
    run_mock_kernel(mix, out.expected.data() + call.arguments[0].offset,
                    in.expected.data() + call.arguments[1].offset, call.scalars,
                    call.desc.extent[0]);
  }

  // 0 and 4 are a read and a write, and the rest map with that pp_access.
  void access_from_host(Array& array, uint64_t way) {
    const pp_view view = some_view(array, std::max<uint64_t>(some_size(), 1));
    uint8_t* expected = array.expected.data() + view.offset;
    const Bytes fresh = random_bytes(view.size, random_());
    if (way == 0) {
      EXPECT_EQ(std::memcmp(read(view).data(), expected, view.size), 0);
    } else if (way == 4) {
      EXPECT_OK(pp_buffer_write(view, fresh.data()));
    } else {
      void* data = nullptr;
      check(pp_buffer_map(view, static_cast<pp_access>(way), &data));
      EXPECT_TRUE(way == PP_ACCESS_DISCARD || std::memcmp(data, expected, view.size) == 0);
      if (way != PP_ACCESS_READ) {
        std::memcpy(data, fresh.data(), view.size);
      }
      EXPECT_OK(pp_buffer_unmap(view));
    }
    if (way > PP_ACCESS_READ) {
      std::memcpy(expected, fresh.data(), view.size);
    }
  }

  pp_context* context_;
  std::vector<pp_device*> devices_;
  const Handle<pp_kernel>& set_;
  const Handle<pp_kernel>& mix_;
  std::mt19937 random_;
  std::array<Array, 5> arrays_;
};

class Buffers : public Runtime {
 protected:
  void run_models(unsigned threads, uint64_t memory_limit, int steps) {
    const ScopedEnv no_journal("MOCK_JOURNAL", std::nullopt);
    start(kEveryMock, memory_limit);
    std::vector<pp_device*> devices{nullptr};
    for (const std::string& name : kEveryMock) {
      devices.push_back(device(name.c_str()));
    }
    const auto set = make_kernel("set");
    const auto mix = make_kernel("mix");
    std::vector<std::jthread> workers;
    for (unsigned seed = 0; seed < threads; ++seed) {
      workers.emplace_back(
          [&, seed] { Model(context_.get(), devices, set, mix, seed).run(steps); });
    }
  }

  void run(const char* entry, pp_view out, pp_view in, const char* where, uint64_t k = 0) {
    Handle<pp_kernel>& kernel = kernels_.emplace_back(make_kernel(entry));
    check(MockLaunch(out, in, device(where), k).run(kernel));
  }

  uint64_t moved() { return statistics().bytes_moved; }

  std::vector<Handle<pp_kernel>> kernels_;  // kept, since releasing one would wait for its work
};

constexpr uint64_t kRoomForOneLaunch = 2 * (Model::kSize + 16);

TEST_F(Buffers, AgreeWithOneMemory) {
  run_models(1, 0, 6000);
}

TEST_F(Buffers, AgreeWithOneMemoryUnderEviction) {
  run_models(1, kRoomForOneLaunch, 6000);
}

TEST_F(Buffers, AgreeWithOneMemoryFromManyThreads) {
  run_models(4, kRoomForOneLaunch, 2000);
}

TEST_F(Buffers, ThreadsThatShareABufferLoseNoUpdate) {
  start(kEveryMock);
  const auto set = make_kernel("set");
  const auto counter = make_buffer(64);
  const pp_touch touch{0, 64, PP_ACCESS_READ_WRITE};
  const std::array<pp_touch, 2> touches{touch, touch};
  {
    std::vector<std::jthread> workers;
    for (const std::string& name : kEveryMock) {
      workers.emplace_back([&, where = device(name.c_str())] {
        MockLaunch increment(whole(counter), whole(counter), where, 1);
        increment.desc.touches = touches.data();
        for (int i = 0; i < 50; ++i) {
          EXPECT_OK(increment.run(set));
        }
      });
    }
  }
  EXPECT_EQ(read(whole(counter)), Bytes(64, 250));
  EXPECT_EQ(statistics().compiles, kEveryMock.size());
}

TEST_F(Buffers, OnlyWhatIsNeededMoves) {
  start({"gpu", "cpu"});
  const auto in = make_buffer(random_bytes(1000, 1));
  const auto out = make_buffer(random_bytes(1000, 2));
  const auto zeros = make_buffer(1000);
  run("mix", whole(out), whole(in), "cpu");
  EXPECT_EQ(moved(), 0U) << "a CPU works in place";
  run("set", {out.get(), 0, 100}, {in.get(), 500, 100}, "gpu");
  EXPECT_EQ(moved(), 100U) << "the part that is read, and not what is discarded";
  run("mix", whole(zeros), whole(in), "gpu");
  EXPECT_EQ(moved(), 1000U) << "the rest of the input, and no zeros";
  EXPECT_EQ(read(whole(zeros)), random_bytes(1000, 1));
  EXPECT_EQ(moved(), 2000U);
}

TEST_F(Buffers, SmallHostAccessesAreOneCopy) {
  start({"gpu"});
  const auto data = make_buffer(1000);
  run("mix", whole(data), {}, "gpu", 1);
  const uint8_t value = 9;
  EXPECT_OK(pp_buffer_write({data.get(), 11, 1}, &value));
  EXPECT_EQ(count("gpu finish"), 0);
  EXPECT_EQ(read({data.get(), 10, 2}), (Bytes{1, 9}));
  EXPECT_EQ(count("gpu copy"), 2);
  EXPECT_EQ(count("gpu finish"), 1);
  run("mix", whole(data), {}, "gpu");
  EXPECT_EQ(moved(), 3U) << "the written byte stayed resident";
  EXPECT_EQ(read({data.get(), 11, 1}), (Bytes{27}));
  const int pins = count("gpu pin");
  for (int i = 0; i < 10; ++i) {
    run("mix", whole(data), {}, "gpu");
    read({data.get(), 11, 1});
  }
  EXPECT_EQ(count("gpu pin"), pins) << "reads share their pinned memory";
}

TEST_F(Buffers, TheHostWaitsOnlyForWorkOnItsRange) {
  start({"cpu"});
  const auto data = make_buffer(200);
  run("mix", {data.get(), 0, 50}, {data.get(), 50, 50}, "cpu", 1);
  EXPECT_EQ(read({data.get(), 50, 150}), Bytes(150, 0));
  EXPECT_EQ(count("cpu finish"), 0);
  EXPECT_EQ(read({data.get(), 49, 2}), (Bytes{1, 0}));
}

TEST_F(Buffers, LargeTransfersAreStagedWhereTheyCanBe) {
  start({"gpu", "far"});
  const Bytes input = random_bytes((size_t{21} << 20) + 13, 3);
  for (const char* where : {"gpu", "far"}) {
    const auto in = make_buffer(input);
    const auto out = make_buffer(input.size());
    run("set", whole(out), whole(in), where);
    EXPECT_TRUE(read(whole(out)) == input);
  }
  EXPECT_GT(count("gpu pin"), 0);
}

TEST_F(Buffers, DataOnADeviceTakesNoHostPages) {
  start({"gpu"});
  constexpr size_t kPages = 256;
  const auto data = make_buffer(kPages * 4096);
  void* host = nullptr;
  check(pp_buffer_map(whole(data), PP_ACCESS_READ, &host));
  check(pp_buffer_unmap(whole(data)));
  const auto has_pages = [&] {
    Bytes resident(kPages);
    return mincore(host, kPages * 4096, resident.data()) != 0 || resident != Bytes(kPages, 0);
  };
  if (has_pages()) {
    GTEST_SKIP() << "this kernel does not tell which pages are resident";
  }
  run("mix", whole(data), {}, "gpu", 1);
  check(pp_buffer_write(whole(data), read(whole(data)).data()));
  EXPECT_FALSE(has_pages());
}

TEST_F(Buffers, LargeArraysStartAtDifferentPlacesInTheirHugePages) {
  start({"gpu"});
  constexpr size_t kArrays = 40;
  std::vector<Handle<pp_buffer>> buffers;
  std::set<uintptr_t> places;
  for (size_t i = 0; i < kArrays; ++i) {
    const pp_view view = whole(buffers.emplace_back(make_buffer(4 << 20)));
    void* host = nullptr;
    check(pp_buffer_map(view, PP_ACCESS_READ, &host));
    places.insert(reinterpret_cast<uintptr_t>(host) % (1 << 20));
    check(pp_buffer_unmap(view));
  }
  EXPECT_EQ(places.size(), kArrays);
}

TEST_F(Buffers, OffsetsPast4GiBWorkThroughAWindow) {
  start({"gpu"});
  pp_buffer* made = nullptr;
  if (pp_buffer_create(context_.get(), (uint64_t{1} << 32) + 4096, &made) != PP_OK) {
    GTEST_SKIP() << pp_last_error();
  }
  const Handle<pp_buffer> data(made);
  MockLaunch launch(whole(data), {}, device("gpu"), 5);
  launch.scalars.first = (uint64_t{1} << 32) + 1;
  launch.desc.extent[0] = 2;
  const std::array<pp_touch, 2> touches{{{launch.scalars.first, 2, PP_ACCESS_READ_WRITE}, {}}};
  launch.desc.touches = touches.data();
  EXPECT_OK(launch.run(make_kernel("mix")));
  EXPECT_EQ(read({made, uint64_t{1} << 32, 4}), (Bytes{0, 5, 5, 0}));
}

TEST_F(Buffers, AbsurdSizesAreRefused) {
  open();
  pp_buffer* made = nullptr;
  for (const uint64_t size : {uint64_t{1} << 46, UINT64_MAX}) {
    EXPECT_TRUE(fails(pp_buffer_create(context_.get(), size, &made), PP_ERROR_OUT_OF_MEMORY,
                      std::to_string(size)));
  }
  EXPECT_EQ(made, nullptr);
  EXPECT_EQ(read(whole(make_buffer(0))), Bytes());
  EXPECT_ANY_THROW(read({make_buffer(8).get(), UINT64_MAX, 2}));
}

TEST_F(Buffers, OverlappingLoansShareABuffer) {
  start({"gpu"});
  alignas(256) std::array<uint8_t, 300> memory{};
  uint8_t* base = memory.data();
  const std::array<pp_host_span, 4> spans{{{base + 54, 50}, {base + 4, 60}, {base + 104, 9}, {}}};
  std::array<pp_view, 4> views{};
  check(pp_buffer_borrow(context_.get(), spans.data(), spans.size(), views.data()));
  EXPECT_EQ(views[0].buffer, views[1].buffer);
  EXPECT_NE(views[0].buffer, views[2].buffer);
  EXPECT_EQ(views[0].offset, 50U);
  EXPECT_EQ(views[3].buffer, nullptr);
  EXPECT_EQ(pp_buffer_alignment(views[0].buffer), 4U);

  pp_view inner{};
  pp_host_span span{base, 10};
  EXPECT_TRUE(fails(pp_buffer_borrow(context_.get(), &span, 1, &inner), PP_ERROR_INVALID_ARGUMENT,
                    "partly overlap"));
  span.data = base + 10;
  check(pp_buffer_borrow(context_.get(), &span, 1, &inner));
  run("mix", inner, {}, "gpu", 8);
  for (const pp_view& view : views) {
    EXPECT_OK(pp_buffer_release(view.buffer));
  }
  EXPECT_OK(pp_buffer_release(inner.buffer));
  EXPECT_EQ(std::ranges::count(memory, 8), 10);
  EXPECT_EQ(memory[10], 8);
}

TEST_F(Buffers, ThreadsMayLendTheSameMemoryAtOnce) {
  start({"gpu"});
  const auto mix = make_kernel("mix");
  Bytes memory(4, 0);
  const pp_host_span span{memory.data(), memory.size()};
  {
    std::vector<std::jthread> workers;
    for (size_t i = 0; i < memory.size(); ++i) {
      workers.emplace_back([&, i] {
        for (int round = 0; round < 101; ++round) {
          pp_view view{};
          check(pp_buffer_borrow(context_.get(), &span, 1, &view));
          EXPECT_OK(MockLaunch({view.buffer, i, 1}, {}, nullptr, 1).run(mix));
          EXPECT_OK(pp_buffer_release(view.buffer));
        }
      });
    }
  }
  Bytes expected(4, 0);
  for (int round = 0; round < 101; ++round) {
    run_mock_kernel(true, expected.data(), nullptr, {.k = 1}, expected.size());
  }
  EXPECT_EQ(memory, expected);
}

TEST_F(Buffers, ReadOnlyLoansAreNeverWritten) {
  start({"gpu", "cpu"}, 2048);
  static constexpr std::array<uint8_t, 1024> kConstant{1, 2, 3};
  const pp_host_span span{const_cast<uint8_t*>(kConstant.data()), kConstant.size()};
  pp_view in{};
  check(pp_buffer_borrow(context_.get(), &span, 1, &in));
  const auto out = make_buffer(1024);
  run("set", whole(out), in, "gpu");
  run("set", whole(make_buffer(2048)), {}, "gpu");
  run("mix", whole(out), in, "cpu");
  EXPECT_OK(pp_buffer_release(in.buffer));
  EXPECT_EQ(read({out.get(), 0, 3}), (Bytes{4, 8, 12}));
}

TEST_F(Buffers, ALaunchMayNotConflictWithAMapping) {
  start({"gpu"});
  const auto data = make_buffer(100);
  const pp_view mapped{data.get(), 0, 50};
  const pp_view rest{data.get(), 50, 50};
  const auto mix = make_kernel("mix");
  void* host = nullptr;
  check(pp_buffer_map(mapped, PP_ACCESS_READ, &host));
  EXPECT_OK(MockLaunch(rest, mapped, nullptr).run(mix));
  EXPECT_TRUE(
      fails(MockLaunch(mapped, rest, nullptr).run(mix), PP_ERROR_INVALID_ARGUMENT, "unmap"));
  EXPECT_TRUE(fails(pp_buffer_unmap(rest), PP_ERROR_INVALID_ARGUMENT, "not mapped"));
  EXPECT_OK(pp_buffer_unmap(mapped));
  EXPECT_OK(MockLaunch(mapped, rest, nullptr).run(mix));
}

TEST_F(Buffers, EvictsTheLeastRecentlyUsedAcrossRoutes) {
  const ScopedEnv limit("PP_MEMORY_LIMIT", "2k");
  start({"gpu", "alt"});
  const auto a = make_buffer(1024);
  const auto b = make_buffer(1000);
  const auto c = make_buffer(1024);
  run("mix", whole(a), {}, "gpu", 1);
  run("mix", whole(b), {}, "gpu", 2);
  run("mix", whole(a), {}, "gpu", 1);
  run("mix", whole(c), {}, "alt", 3);
  EXPECT_EQ(moved(), 1000U);
  EXPECT_EQ(read(whole(b)), Bytes(1000, 2));
}

TEST_F(Buffers, ABadMemoryLimitIsNamed) {
  for (const char* text : {"lots", "-1", "1.5G", "G", "5X", "99999999999G"}) {
    const ScopedEnv limit("PP_MEMORY_LIMIT", text);
    pp_context* context = nullptr;
    EXPECT_TRUE(
        fails(pp_context_create(nullptr, &context), PP_ERROR_INVALID_ARGUMENT, "PP_MEMORY_LIMIT"));
  }
}

TEST_F(Buffers, AFaultLosesOnlyWhatTheDeviceAloneHeld) {
  start({"gpu", "cpu", "cpu2"});
  for (const char* where : {"gpu", "cpu2"}) {
    const auto in = make_buffer(Bytes(10, 4));
    const auto out = make_buffer(10);
    run("fault", whole(out), whole(in), where);
    EXPECT_TRUE(fails(pp_context_finish(context_.get()), PP_ERROR_DEVICE, "illegal address"));
    EXPECT_OK(pp_context_finish(context_.get()));
    Bytes bytes(10);
    EXPECT_TRUE(fails(pp_buffer_read(whole(out), bytes.data()), PP_ERROR_DATA_LOST, where));
    const auto set = make_kernel("set");
    EXPECT_TRUE(fails(MockLaunch(whole(in), whole(out), nullptr).run(set), PP_ERROR_DATA_LOST, ""));
    EXPECT_TRUE(fails(MockLaunch(whole(in), {}, device(where)).run(set), PP_ERROR_DEVICE, "lost"));
    EXPECT_OK(MockLaunch(whole(out), whole(in), nullptr).run(set));
    EXPECT_EQ(read(whole(out)), Bytes(10, 4));
  }
}

TEST_F(Buffers, ReturningALoanReportsAFault) {
  start({"gpu"});
  Bytes memory(10, 1);
  const pp_host_span span{memory.data(), memory.size()};
  pp_view view{};
  check(pp_buffer_borrow(context_.get(), &span, 1, &view));
  run("fault", view, {}, "gpu");
  EXPECT_TRUE(fails(pp_buffer_release(view.buffer), PP_ERROR_DEVICE, "gpu:0"));
  check(pp_buffer_borrow(context_.get(), &span, 1, &view));
  EXPECT_EQ(read(view), Bytes(10, 1));
  EXPECT_OK(pp_buffer_release(view.buffer));
}

}  // namespace
}  // namespace pp::test
