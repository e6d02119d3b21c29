// What every device must do that the core does not reach, seen through plugin.h.
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <thread>

#include "common.hpp"
#include "loaded_plugin.hpp"
#include "support/devices.hpp"

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace pp::conformance {
namespace {

std::string opencl_drivers() {
  const char* list = std::getenv("OCL_ICD_FILENAMES");
  return list != nullptr ? list : "";
}
const std::string kOpenClDriversAtStart = opencl_drivers();

class Table : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!test::is_present(GetParam())) {
      GTEST_SKIP() << "no such device here";
    }
    const size_t colon = GetParam().find(':');
    const int index = std::stoi(GetParam().substr(colon + 1));
    plugin_ = std::make_unique<LoadedPlugin>(GetParam().substr(0, colon));
    description_ = plugin().enumerate().at(index);
    check(plugin()->device_open(index, &device_));
    cleanup_.emplace_back([this] { plugin()->device_close(device_); });
    queue_ = create_queue();
  }

  void TearDown() override {
    for (; !cleanup_.empty(); cleanup_.pop_back()) {
      cleanup_.back()();
    }
  }

  const LoadedPlugin& plugin() const { return *plugin_; }

  pp_backend_queue* create_queue() {
    pp_backend_queue* queue = nullptr;
    check(plugin()->queue_create(device_, &queue));
    cleanup_.emplace_back([this, queue] { plugin()->queue_destroy(queue); });
    return queue;
  }

  pp_backend_event* create_event(bool timed) {
    pp_backend_event* event = nullptr;
    check(plugin()->event_create(device_, timed, &event));
    cleanup_.emplace_back([this, event] { plugin()->event_destroy(event); });
    return event;
  }

  void copy(pp_copy_end to, pp_copy_end from, uint64_t row_bytes, uint64_t rows = 1) {
    const pp_copy request = {sizeof request, to, from, row_bytes, rows};
    check(plugin()->copy(queue_, &request));
    check(plugin()->queue_finish(queue_));
  }

  template <typename T>
  pp_backend_memory* upload(std::vector<T> values) {
    pp_backend_memory* memory = nullptr;
    check(plugin()->memory_allocate(device_, values.size() * sizeof(T), &memory));
    cleanup_.emplace_back([this, memory] { plugin()->memory_free(device_, memory); });
    copy({memory}, {nullptr, values.data()}, values.size() * sizeof(T));
    return memory;
  }

  template <typename T>
  std::vector<T> download(pp_backend_memory* memory, size_t count) {
    std::vector<T> values(count);
    copy({nullptr, values.data()}, {memory}, count * sizeof(T));
    return values;
  }

  pp_backend_function* function(const char* entry) {
    static std::map<std::string, std::string> binaries;
    std::string& binary = binaries[GetParam()];
    if (binary.empty()) {
      binary = plugin().compile(description_.target, kernel_source(description_.dialect));
    }
    pp_backend_module* module = nullptr;
    check(plugin()->module_load(device_, binary.data(), binary.size(), &module));
    cleanup_.emplace_back([this, module] { plugin()->module_unload(module); });
    pp_backend_function* found = nullptr;
    check(plugin()->module_function(module, entry, &found));
    return found;
  }

  void dispatch(pp_backend_queue* queue, pp_backend_function* function,
                const std::vector<pp_binding>& bindings, Scalars scalars) {
    const uint32_t lanes = group_size_for(description_.dialect);
    // As a later version of the core would pass it.
    struct {
      pp_dispatch known;
      uint64_t added = ~uint64_t{0};
    } request{{.struct_size = sizeof request,
               .function = function,
               .groups = {static_cast<uint64_t>(scalars.n + lanes - 1) / lanes, 1, 1},
               .group_size = {lanes, 1, 1},
               .bindings = bindings.data(),
               .binding_count = bindings.size(),
               .scalars = &scalars,
               .scalars_size = sizeof scalars}};
    check(plugin()->dispatch(queue, &request.known));
  }

  std::unique_ptr<LoadedPlugin> plugin_;
  LoadedPlugin::Description description_;
  pp_backend_device* device_ = nullptr;
  pp_backend_queue* queue_ = nullptr;
  std::vector<std::function<void()>> cleanup_;
};

INSTANTIATE_TEST_SUITE_P(, Table, testing::ValuesIn(test::devices_to_test()), device_test_name);

TEST_P(Table, CopiesRowsInEveryDirection) {
  constexpr size_t kSize = 1000;
  constexpr size_t kRowBytes = 13;
  constexpr size_t kRows = 9;
  // Places 0 and 1 are on the host; the last row of a destination ends where its memory does.
  for (const auto& [to, from] : {std::pair(2, 0), {0, 2}, {3, 2}, {2, 2}, {1, 0}}) {
    for (const auto& [to_pitch, from_pitch] : {std::pair(31, 17), {13, 13}, {13, 40}, {24, 24}}) {
      Bytes data[] = {random_bytes(kSize), random_bytes(kSize), random_bytes(kSize),
                      random_bytes(kSize)};
      pp_backend_memory* memory[] = {nullptr, nullptr, upload(data[2]), upload(data[3])};
      const size_t to_offset = kSize - (kRows - 1) * to_pitch - kRowBytes;
      const size_t from_offset = 45;
      Bytes expected = data[to];
      for (size_t row = 0; row < kRows; ++row) {
        std::memcpy(&expected[to_offset + row * to_pitch],
                    &data[from][from_offset + row * from_pitch], kRowBytes);
      }
      copy({memory[to], data[to].data(), to_offset, static_cast<uint64_t>(to_pitch)},
           {memory[from], data[from].data(), from_offset, static_cast<uint64_t>(from_pitch)},
           kRowBytes, kRows);
      EXPECT_EQ(to < 2 ? data[to] : download<uint8_t>(memory[to], kSize), expected)
          << from << " to " << to << ", pitch " << from_pitch << " to " << to_pitch;
    }
  }
}

TEST_P(Table, CopiesAndFillsLargeRanges) {
  constexpr size_t kSize = 9'000'001;
  Bytes source = random_bytes(kSize);
  Bytes expected = random_bytes(kSize);
  pp_backend_memory* memory = upload(expected);
  copy({memory, nullptr, 3, 700'001}, {nullptr, source.data(), 1, 800'000}, 600'007, 7);
  for (size_t row = 0; row < 7; ++row) {
    std::memcpy(&expected[3 + row * 700'001], &source[1 + row * 800'000], 600'007);
  }
  check(plugin()->fill(queue_, memory, 5'000'001, 3'999'999, 0x5a));
  std::memset(&expected[5'000'001], 0x5a, 3'999'999);
  EXPECT_TRUE(download<uint8_t>(memory, kSize) == expected);
}

TEST_P(Table, FillsAtAnyAlignment) {
  Bytes expected = random_bytes(600);
  pp_backend_memory* memory = upload(expected);
  uint8_t byte = 1;
  for (const auto& [offset, size] : {std::pair(16, 160), {204, 12}, {301, 7}, {599, 1}, {9, 0}}) {
    check(plugin()->fill(queue_, memory, offset, size, byte));
    std::memset(&expected[offset], byte++, size);
  }
  EXPECT_EQ(download<uint8_t>(memory, 600), expected);
}

TEST_P(Table, CopiesThroughPinnedMemory) {
  const Bytes data = random_bytes(5001);
  void* pinned = nullptr;
  check(plugin()->pinned_allocate(device_, data.size(), &pinned));
  pp_backend_memory* target = upload(random_bytes(data.size()));
  copy({nullptr, pinned}, {upload(data)}, data.size());
  EXPECT_EQ(std::memcmp(pinned, data.data(), data.size()), 0);
  copy({target}, {nullptr, pinned}, data.size());
  plugin()->pinned_free(device_, pinned);
  EXPECT_EQ(download<uint8_t>(target, data.size()), data);
}

TEST_P(Table, WrapsHostMemoryOnlyIfItSaysSo) {
  Bytes host = random_bytes(300);
  Bytes expected = host;
  pp_backend_memory* memory = nullptr;
  const pp_status status = plugin()->memory_wrap(device_, &host[3], 200, &memory);
  if (description_.capabilities[PP_CAP_HOST_MEMORY] == 0) {
    EXPECT_EQ(status, PP_ERROR_UNSUPPORTED);
    return;
  }
  check(status);
  pp_backend_function* add = function("add_to_bytes");
  for (uint8_t round = 0; round < 3; ++round) {
    host[50] = round;
    expected[50] = round;
    dispatch(queue_, add, {{memory, 0}}, {200, 5});
    check(plugin()->queue_finish(queue_));
    for (size_t i = 3; i < 203; ++i) {
      expected[i] += 5;
    }
    EXPECT_EQ(host, expected);
  }
  plugin()->memory_free(device_, memory);
}

TEST_P(Table, LeavesTheEnvironmentWholeForChildProcesses) {
  EXPECT_EQ(opencl_drivers(), kOpenClDriversAtStart);
}

TEST_P(Table, ADispatchStartsWithNoFurtherCallOnItsQueue) {
  pp_backend_memory* memory = upload(Bytes{0});
  pp_backend_function* add = function("add_to_bytes");
  pp_backend_queue* unattended = create_queue();
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  for (uint8_t total = 3; total <= 9; total += 3) {
    for (int i = 0; i < 3; ++i) {
      dispatch(unattended, add, {{memory}}, {1, 1});
    }
    while (download<uint8_t>(memory, 1)[0] != total && std::chrono::steady_clock::now() < give_up) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    EXPECT_EQ(download<uint8_t>(memory, 1)[0], total);
  }
  check(plugin()->queue_finish(unattended));
}

TEST_P(Table, KeepsItsOrderAcrossTheFirstTimedEvent) {
  const int64_t n = 100'001;
  Words x = random_words(n);
  Words y = random_words(n);
  pp_backend_memory* memory[] = {upload(x), upload(y)};
  pp_backend_function* add = function("axpy");
  dispatch(queue_, add, {{memory[0]}, {memory[1]}}, {n, 3});
  check(plugin()->event_record(queue_, create_event(true)));
  dispatch(queue_, add, {{memory[1]}, {memory[0]}}, {n, 5});
  for (int64_t i = 0; i < n; ++i) {
    y[i] += 5 * (x[i] + 3 * y[i]);
  }
  EXPECT_TRUE(download<uint32_t>(memory[1], n) == y);
}

TEST_P(Table, OrdersTwoQueuesByOneReusedEvent) {
  const int64_t n = 501;
  Words x = random_words(n);
  Words y = random_words(n);
  pp_backend_memory* memory[] = {upload(x), upload(y)};
  pp_backend_queue* queues[] = {queue_, create_queue()};
  pp_backend_function* add = function("axpy");
  pp_backend_event* event = create_event(false);
  for (int round = 0; round < 20; ++round) {
    const int turn = round % 2;
    dispatch(queues[turn], add, {{memory[turn]}, {memory[1 - turn]}}, {n, 3});
    check(plugin()->event_record(queues[turn], event));
    check(plugin()->queue_wait(queues[1 - turn], event));
    x = axpy(x, y, 3);
    std::swap(x, y);
  }
  std::thread([&] { EXPECT_EQ(plugin()->event_wait(event), PP_OK); }).join();
  EXPECT_EQ(download<uint32_t>(memory[0], n), x);
  EXPECT_EQ(download<uint32_t>(memory[1], n), y);
}

TEST_P(Table, GivesTimesThatAddUp) {
  pp_backend_event* events[] = {create_event(true), create_event(true), create_event(true)};
  pp_backend_function* iterate = function("iterate");
  const std::vector<pp_binding> bindings = {{upload(random_words(1))}, {upload(Words{5000})}};
  for (pp_backend_event* event : events) {
    dispatch(queue_, iterate, bindings, {1, 69069});
    check(plugin()->event_record(queue_, event));
  }
  check(plugin()->event_wait(events[2]));
  double first = 0;
  double second = 0;
  double both = 0;
  check(plugin()->event_seconds(events[0], events[1], &first));
  check(plugin()->event_seconds(events[1], events[2], &second));
  check(plugin()->event_seconds(events[0], events[2], &both));
  EXPECT_GT(first, 0);
  EXPECT_GT(second, 0);
  EXPECT_NEAR(first + second, both, 2e-6);
}

TEST_P(Table, BindsNewMemoryThatReusesAHandle) {
  pp_backend_function* add = function("add_to_bytes");
  for (uint8_t round = 0; round < 8; ++round) {
    pp_backend_memory* memory = nullptr;
    check(plugin()->memory_allocate(device_, 100, &memory));
    check(plugin()->fill(queue_, memory, 0, 100, round));
    dispatch(queue_, add, {{memory}}, {100, 5});
    EXPECT_EQ(download<uint8_t>(memory, 100), Bytes(100, round + 5));
    plugin()->memory_free(device_, memory);
  }
}

TEST_P(Table, RunsALargeNumberOfShortDispatchesAcrossPauses) {
  const int64_t n = 257;
  Bytes expected(n);
  pp_backend_memory* memory = upload(expected);
  pp_backend_function* add = function("add_to_bytes");
  for (int64_t round = 0; round < 5000; ++round) {
    const int64_t count = 1 + round * 37 % n;
    dispatch(queue_, add, {{memory}}, {count, 1});
    for (int64_t i = 0; i < count; ++i) {
      ++expected[i];
    }
    if (round % 100 == 0) {  // Idle threads leave, and have to come back.
      std::this_thread::sleep_for(std::chrono::microseconds(round / 4));
    }
  }
  EXPECT_EQ(download<uint8_t>(memory, n), expected);
}

TEST_P(Table, ReachesALargeOffset) {
  constexpr int64_t kHigh = int64_t{1} << 32;
  if (description_.capabilities[PP_CAP_MAX_ALLOCATION] < kHigh + 400) {
    GTEST_SKIP() << "no allocation of over 4 GiB";
  }
  pp_backend_memory* memory = nullptr;
  check(plugin()->memory_allocate(device_, kHigh + 400, &memory));
  Bytes low = random_bytes(400);
  Bytes high = random_bytes(400);
  copy({memory}, {nullptr, low.data()}, 400);
  copy({memory, nullptr, kHigh}, {nullptr, high.data()}, 400);

  check(plugin()->fill(queue_, memory, kHigh + 5, 101, 20));
  std::memset(&high[5], 20, 101);
  dispatch(queue_, function("add_to_bytes"), {{memory, kHigh + 50}}, {100, 3});
  for (size_t i = 50; i < 150; ++i) {
    high[i] += 3;
  }
  copy({memory, nullptr, kHigh + 200}, {memory, nullptr, kHigh}, 160);
  std::memcpy(&high[200], high.data(), 160);

  Bytes found(400);
  copy({nullptr, found.data()}, {memory, nullptr, kHigh}, 400);
  EXPECT_EQ(found, high);
  EXPECT_EQ(download<uint8_t>(memory, 400), low);
  plugin()->memory_free(device_, memory);
}

#ifdef __x86_64__
TEST_P(Table, IgnoresAndKeepsTheHostsFlushToZeroOnALargeRange) {
  if (description_.capabilities[PP_CAP_EXACT_FP] == 0) {
    GTEST_SKIP() << "the device does not promise subnormals";
  }
  constexpr int64_t kCount = 100'000;
  const uint32_t subnormal = 0x00000400;
  const uint32_t half = 0x3f000000;
  Words inputs;
  for (int64_t i = 0; i < kCount; ++i) {
    inputs.insert(inputs.end(), {subnormal, half, 0});
  }
  pp_backend_memory* result = upload(random_words(4 * kCount));
  const std::vector<pp_binding> bindings = {{result}, {upload(inputs)}};
  pp_backend_function* arithmetic = function("arithmetic32");

  const unsigned usual = _mm_getcsr();
  const unsigned flushing = _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;
  _mm_setcsr(usual | flushing);
  dispatch(queue_, arithmetic, bindings, {kCount});
  const unsigned after = _mm_getcsr();
  _mm_setcsr(usual);

  EXPECT_EQ(after & flushing, flushing);
  const Words y = download<uint32_t>(result, 4 * kCount);
  for (int64_t i = 0; i < kCount; ++i) {
    ASSERT_EQ(y[4 * i + 1], 2 * subnormal) << i;
  }
}
#endif

TEST_P(Table, RefusesAnImpossibleAllocationAndGoesOn) {
  pp_backend_memory* memory = nullptr;
  EXPECT_EQ(plugin()->memory_allocate(device_, uint64_t{1} << 60, &memory), PP_ERROR_OUT_OF_MEMORY);
  const Bytes data = random_bytes(10);
  EXPECT_EQ(download<uint8_t>(upload(data), 10), data);
}

TEST_P(Table, RefusesADeviceThatIsNotThere) {
  pp_backend_device* device = nullptr;
  EXPECT_EQ(plugin()->device_open(1000, &device), PP_ERROR_NOT_FOUND);
}

TEST_P(Table, RefusesBadSourceWithoutPrinting) {
  testing::internal::CaptureStderr();
  const std::string message = failure_of(
      [&] { plugin().compile(description_.target, "#warning careful\n#error my own words\n"); });
  const std::string printed = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(contains(message, "my own words"));
  if (description_.target.starts_with("NVIDIA CUDA/")) {
    GTEST_SKIP() << "NVIDIA's OpenCL compiler prints its count of errors, a known limit";
  }
  EXPECT_EQ(printed, "");
}

TEST_P(Table, PassesOptionsToTheCompiler) {
  const std::string source =
      "#if ANSWER != 42\n#error\n#endif\n" + kernel_source(description_.dialect);
  EXPECT_NE(plugin().compile(description_.target, source, 0, {"-DANSWER=42"}), "");
}

TEST(Oclgrind, FindsNothingWrong) {
  expect_clean_under_oclgrind();
}

}  // namespace
}  // namespace pp::conformance
