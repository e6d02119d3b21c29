// What holds for shared memory on every device.
#include <perfport/compiler.h>

#include <cstring>
#include <future>
#include <thread>

#include "fixture.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

namespace pp::test {
namespace {

constexpr uint64_t kSize = 10'007;
constexpr uint64_t kLimit = 100'000;

Bytes read(pp_view view) {
  Bytes bytes(view.size, 0xee);
  check(pp_buffer_read(view, bytes.data()));
  return bytes;
}

class Shared : public Sharing, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { start(GetParam(), kLimit); }

  std::vector<pp_device*> every_device() {
    std::vector<pp_device*> devices{nullptr};
    for (const std::string& id : device_ids()) {
      if (id.starts_with("cuda:") || id.starts_with("opencl:") || id.starts_with("tbb:")) {
        devices.push_back(device(id));
      }
    }
    return devices;
  }
};

TEST_P(Shared, LaunchesAtHomeMoveNothingAndIgnoreTheBudget) {
  const pp_native_span out = allocate(3 * kLimit);
  const pp_native_span in = allocate(3 * kLimit);
  const Bytes expected = mixed(scramble(out), scramble(in));
  EXPECT_OK(mix(import(out), import(in), home_));
  EXPECT_EQ(contents(out), expected);
  EXPECT_EQ(bytes_moved(), 0);
}

TEST_P(Shared, EveryDeviceSeesTheApplicationsWritesAndReturnsItsOwn) {
  const pp_native_span whole = allocate(kSize + 8);
  const pp_native_span out{whole.memory, 3, kSize};
  const pp_native_span in = allocate(kSize);
  const pp_view out_view = import(out);
  const pp_view in_view = import(in);
  for (pp_device* on : every_device()) {
    for (int round = 0; round < 2; ++round) {
      Bytes expected = scramble(whole);
      const Bytes input = scramble(in);
      EXPECT_OK(mix(out_view, in_view, on));
      EXPECT_OK(mix(out_view, in_view, on));
      const Bytes before(expected.begin() + 3, expected.begin() + 3 + kSize);
      std::ranges::copy(mixed(mixed(before, input), input), expected.begin() + 3);
      EXPECT_EQ(contents(whole), expected);
    }
  }
}

TEST_P(Shared, TheLastReleaseLeavesTheResults) {
  const pp_native_span out = allocate(kSize);
  const Bytes input = random_bytes(kSize);
  for (pp_device* on : every_device()) {
    const Bytes expected = mixed(scramble(out), input);
    pp_view view{};
    EXPECT_OK(pp_buffer_import(home_, &out, 1, &view));
    EXPECT_OK(mix(view, create(input), on));
    EXPECT_OK(pp_buffer_release(view.buffer));
    EXPECT_EQ(app_->read(out), expected);
  }
}

TEST_P(Shared, TheHostReadsWritesAndMapsTheMemoryItself) {
  const pp_native_span span = allocate(kSize);
  const pp_view view = import(span);
  for (const pp_access access : {PP_ACCESS_READ, PP_ACCESS_READ_WRITE, PP_ACCESS_READ}) {
    Bytes expected = scramble(span);
    EXPECT_EQ(read(view), expected);
    void* data = nullptr;
    EXPECT_OK(pp_buffer_map(view, access, &data));
    EXPECT_EQ(std::memcmp(data, expected.data(), kSize), 0);
    if (access != PP_ACCESS_READ) {
      expected = random_bytes(kSize);
      std::memcpy(data, expected.data(), kSize);
    }
    EXPECT_OK(pp_buffer_unmap(view));
    EXPECT_EQ(contents(span), expected);
  }
  const Bytes written = random_bytes(kSize);
  EXPECT_OK(pp_buffer_write(view, written.data()));
  EXPECT_EQ(contents(span), written);
}

TEST_P(Shared, AMappingOutlastsLaunchesOnTheRestOfTheBuffer) {
  const pp_native_span span = allocate(3 * kSize);
  pp_buffer* buffer = import(span).buffer;
  for (pp_device* on : every_device()) {
    const Bytes expected =
        mixed(scramble({span.memory, 0, kSize}), scramble({span.memory, 2 * kSize, kSize}));
    const Bytes middle = random_bytes(kSize);
    void* data = nullptr;
    EXPECT_OK(pp_buffer_map({buffer, kSize, kSize}, PP_ACCESS_DISCARD, &data));
    EXPECT_OK(mix({buffer, 0, kSize}, {buffer, 2 * kSize, kSize}, on));
    std::memcpy(data, middle.data(), kSize);
    EXPECT_OK(pp_buffer_unmap({buffer, kSize, kSize}));
    EXPECT_EQ(contents({span.memory, 0, kSize}), expected);
    EXPECT_EQ(contents({span.memory, kSize, kSize}), middle);
  }
}

TEST_P(Shared, ACallOrderedByStreamsNeverBlocksTheHost) {
  const pp_native_span spans[] = {allocate(999), allocate(999)};
  const pp_view warm = create(random_bytes(999));
  EXPECT_OK(mix(warm, warm, home_));
  EXPECT_OK(pp_context_finish(context_));

  std::promise<void> returned;
  std::atomic<bool> blocked = false;
  app_->hold([&] {
    blocked = returned.get_future().wait_for(std::chrono::seconds(20)) != std::future_status::ready;
  });
  const Bytes expected = mixed(scramble(spans[0]), scramble(spans[1]));
  pp_view views[2];
  EXPECT_OK(pp_buffer_import(home_, spans, 2, views));
  EXPECT_OK(mix(views[0], views[1], home_));
  EXPECT_OK(pp_buffer_release_to_stream(views[0].buffer, app_->stream));
  EXPECT_OK(pp_buffer_release_to_stream(views[1].buffer, app_->stream));
  returned.set_value();
  EXPECT_EQ(app_->read(spans[0]), expected);
  EXPECT_FALSE(blocked);
}

TEST_P(Shared, ThreadsImportAndReleaseTheSameMemory) {
  if (driver_is_fake()) {
    GTEST_SKIP() << "the driver is for one thread";
  }
  constexpr int kThreads = 4;
  constexpr int kRounds = 50;
  const pp_native_span spans[] = {allocate(kSize), allocate(kSize)};
  Bytes expected = scramble(spans[0]);
  const Bytes input = scramble(spans[1]);
  const std::vector<pp_device*> devices = every_device();
  std::vector<std::jthread> threads;
  for (int t = 0; t < kThreads; ++t) {
    threads.emplace_back([&, t] {
      for (int round = 0; round < kRounds; ++round) {
        pp_view views[2];
        EXPECT_OK(pp_buffer_import(home_, spans, 2, views));
        EXPECT_OK(mix(views[0], views[1], devices[(t + round) % devices.size()]));
        EXPECT_OK(pp_buffer_release(views[0].buffer));
        EXPECT_OK(pp_buffer_release(views[1].buffer));
      }
    });
  }
  threads.clear();
  for (int i = 0; i < kThreads * kRounds; ++i) {
    expected = mixed(expected, input);
  }
  EXPECT_EQ(app_->read(spans[0]), expected);
}

TEST_P(Shared, OverlapsAreOneBufferOrRefused) {
  void* memory = allocate(1000).memory;
  const pp_native_span spans[] = {{memory, 150, 100}, {}, {memory, 100, 60}, {memory, 250, 9}};
  pp_view views[4];
  ASSERT_EQ(pp_buffer_import(home_, spans, 4, views), PP_OK);
  for (const pp_view& view : views) {
    buffers_.push_back(view.buffer);
  }
  EXPECT_EQ(views[0].buffer, views[2].buffer);
  EXPECT_EQ(views[0].offset, 50);
  EXPECT_EQ(views[1].buffer, nullptr);
  EXPECT_NE(views[3].buffer, views[0].buffer);

  const pp_view inside = import({memory, 110, 20});
  EXPECT_EQ(inside.buffer, views[0].buffer);
  EXPECT_EQ(read(inside), contents({memory, 110, 20}));
  const pp_native_span across{memory, 90, 20};
  EXPECT_TRUE(is_refused(pp_buffer_import(home_, &across, 1, views), "partly overlap"));
}

TEST_P(Shared, RefusesSpansThatCannotBe) {
  void* memory = allocate(1000).memory;
  const auto try_import = [&](const pp_native_span& span) {
    pp_view view{};
    return pp_buffer_import(home_, &span, 1, &view);
  };
  EXPECT_TRUE(is_refused(try_import({nullptr, 0, 1}), "NULL"));
  EXPECT_TRUE(is_refused(try_import({memory, UINT64_MAX, 2}), "end of"));
  if (GetParam().starts_with("tbb")) {
    import({memory, 0, 1000});
    const pp_host_span lent{memory, 10};
    pp_view view{};
    EXPECT_TRUE(is_refused(pp_buffer_borrow(context_, &lent, 1, &view), "imported on tbb:0"));
    EXPECT_TRUE(is_refused(pp_device_wait_stream(home_, memory), "has no streams"));
  } else {
    EXPECT_TRUE(is_refused(try_import({memory, 1, 1000}), "pass the end of the allocation"));
  }
}

TEST_P(Shared, CompiledFunctionsTakeAnyAlignment) {
  if (driver_is_fake()) {
    GTEST_SKIP() << "the driver runs no code";
  }
  const std::string path = source_dir() / "tests/interop/kernels/scan.c";
  const pp_module_desc source{.struct_size = sizeof source, .path = path.c_str()};
  pp_module* module = nullptr;
  pp_function* function = nullptr;
  check(pp_module_load(context_, &source, &module));
  EXPECT_OK(pp_module_find_function(module, "scale_and_scan", &function));
  constexpr int n = 4099;
  constexpr uint64_t bytes = n * sizeof(int);
  for (const std::string& on : {GetParam(), std::string("reference"), std::string("auto")}) {
    const pp_native_span x{allocate(bytes + 12).memory, 12, bytes};
    const pp_native_span y{allocate(bytes + 4).memory, 4, bytes};
    std::vector<int> xs(n);
    std::vector<int> ys(n);
    std::memcpy(xs.data(), scramble(x).data(), x.size);
    std::memcpy(ys.data(), scramble(y).data(), y.size);
    for (int i = 0; i < n; ++i) {
      ys[i] = xs[i] % 100 + ys[i] % 7 + (i > 0 ? ys[i - 1] : 0);
    }
    const pp_value arguments[] = {{PP_VALUE_SCALAR, PP_TYPE_I32, {.scalar = {.i = n}}},
                                  {PP_VALUE_BUFFER, PP_TYPE_I32, {.buffer = import(x)}},
                                  {PP_VALUE_BUFFER, PP_TYPE_I32, {.buffer = import(y)}}};
    EXPECT_EQ(pp_buffer_alignment(arguments[1].as.buffer.buffer), 4);
    const pp_call_desc call{.struct_size = sizeof call,
                            .arguments = arguments,
                            .argument_count = 3,
                            .device = on.c_str()};
    EXPECT_OK(pp_function_call(function, &call, nullptr));
    EXPECT_EQ(std::memcmp(contents(y).data(), ys.data(), y.size), 0) << on;
  }
  pp_module_release(module);
}

TEST_P(Shared, AnExportIsCoherentOnTheDevicesOwnStream) {
  Bytes expected = random_bytes(kSize);
  const Bytes input = random_bytes(kSize);
  const pp_view view{create(Bytes(kSize + 5)).buffer, 5, kSize};
  EXPECT_OK(pp_buffer_write(view, expected.data()));
  pp_native_span span{};
  ASSERT_EQ(pp_buffer_export(view, home_, &span), PP_OK) << pp_last_error();
  EXPECT_OK(pp_device_get_stream(home_, &app_->stream));
  EXPECT_EQ(app_->read(span), expected);
  for (pp_device* on : every_device()) {
    expected = random_bytes(kSize);
    app_->write(span, expected);
    EXPECT_OK(mix(view, create(input), on));
    EXPECT_EQ(app_->read(span), mixed(expected, input));
  }
  pp_view again{};
  EXPECT_TRUE(is_refused(pp_buffer_import(home_, &span, 1, &again), "an exported buffer"));

  app_->write(span, input);
  EXPECT_OK(pp_buffer_unexport(view.buffer));
  EXPECT_EQ(read(view), input);
  EXPECT_TRUE(is_refused(pp_buffer_unexport(view.buffer), "not exported"));
}

TEST_P(Shared, AnExportIsNotEvicted) {
  if (pp_device_capability(home_, PP_CAP_HOST_MEMORY) != 0) {
    GTEST_SKIP() << "it has no budget";
  }
  const Bytes bytes = random_bytes(kLimit * 6 / 10);
  const pp_view exported = create(bytes);
  const pp_view other = create(bytes);
  pp_native_span span{};
  EXPECT_OK(pp_buffer_export(exported, home_, &span));
  EXPECT_EQ(mix(other, other, home_), PP_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(contents(span), bytes);
  EXPECT_OK(pp_buffer_unexport(exported.buffer));
  EXPECT_OK(mix(other, other, home_));
  EXPECT_EQ(read(exported), bytes);
}

INSTANTIATE_TEST_SUITE_P(, Shared, testing::ValuesIn(devices_to_test()),
                         [](const auto& given) { return test_name(given.param); });

}  // namespace
}  // namespace pp::test
