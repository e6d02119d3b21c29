// What every device must do, seen through core.h.
#include <dlfcn.h>
#include <perfport/core.h>

#include <chrono>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <numeric>
#include <thread>

#include "common.hpp"
#include "support/devices.hpp"

namespace pp::conformance {
namespace {

void check(pp_status status) {
  if (status != PP_OK) {
    throw std::runtime_error(pp_last_error());
  }
}

pp_device_info info_of(pp_device* device) {
  pp_device_info info = PP_INIT(pp_device_info);
  check(pp_device_get_info(device, &info));
  return info;
}

template <typename T>
std::vector<T> read(pp_view view) {
  std::vector<T> values(view.size / sizeof(T));
  check(pp_buffer_read(view, values.data()));
  return values;
}

class Device : public testing::TestWithParam<std::string> {
 protected:
  // One context for all tests, so that each driver starts once.
  static void SetUpTestSuite() { check(pp_context_create(nullptr, &context_)); }
  static void TearDownTestSuite() { pp_context_release(context_); }

  void SetUp() override {
    if (!test::is_present(GetParam())) {
      GTEST_SKIP() << "no such device here";
    }
    select(GetParam());
  }

  void select(const std::string& id) {
    check(pp_context_find_device(context_, id.c_str(), &device_));
    dialect_ = info_of(device_).dialect;
  }

  int64_t capability(const char* name) const { return pp_device_capability(device_, name); }

  template <typename T>
  pp_view upload(const std::vector<T>& values) {
    pp_view view{nullptr, 0, values.size() * sizeof(T)};
    check(pp_buffer_create(context_, view.size, &view.buffer));
    owned_.emplace_back(view.buffer, pp_buffer_release);
    if (!values.empty()) {
      check(pp_buffer_write(view, values.data()));
    }
    return view;
  }

  pp_program* program(const std::string& source, uint32_t flags = 0) {
    const pp_program_desc desc = {.struct_size = sizeof desc,
                                  .dialect = dialect_.c_str(),
                                  .code = source.c_str(),
                                  .flags = flags};
    pp_program* made = nullptr;
    check(pp_program_create(context_, &desc, &made));
    owned_.emplace_back(made, pp_program_release);
    return made;
  }

  pp_step dispatch(const char* entry, uint32_t flags = 0) {
    return {.struct_size = sizeof(pp_step),
            .kind = PP_STEP_DISPATCH,
            .program = program(kernel_source(dialect_), flags),
            .entry = entry,
            .group_size = {group_size_for(dialect_)}};
  }

  static pp_step on_slots(pp_step step, const Words& slots) {
    step.struct_size = sizeof step;
    step.slots = slots.data();
    step.slot_count = slots.size();
    return step;
  }

  // The kernel updates its first argument, and reads the others.
  pp_kernel* kernel(size_t arguments, const std::vector<pp_step>& steps,
                    const std::vector<uint64_t>& scratch = {}) {
    std::vector<pp_access> parameters(arguments, PP_ACCESS_READ);
    parameters[0] = PP_ACCESS_READ_WRITE;
    const pp_kernel_desc desc = {sizeof desc, "conformance", parameters.data(), arguments};
    pp_kernel* made = nullptr;
    check(pp_kernel_create(context_, &desc, &made));
    owned_.emplace_back(made, pp_kernel_release);
    const pp_plan plan = {sizeof plan,    "only",       dialect_.c_str(), scratch.data(),
                          scratch.size(), steps.data(), steps.size()};
    check(pp_kernel_add_plan(made, &plan));
    return made;
  }

  // Over scalars.n lanes.
  pp_status try_launch(pp_kernel* kernel, const std::vector<pp_view>& arguments, Scalars scalars,
                       size_t scalars_size = sizeof(Scalars), uint32_t flags = 0) {
    const pp_launch_desc desc = {.struct_size = sizeof desc,
                                 .arguments = arguments.data(),
                                 .argument_count = arguments.size(),
                                 .scalars = &scalars,
                                 .scalars_size = scalars_size,
                                 .extent = {static_cast<uint64_t>(scalars.n)},
                                 .device = device_,
                                 .flags = flags};
    return pp_launch(kernel, &desc, nullptr);
  }

  void launch(pp_kernel* kernel, const std::vector<pp_view>& arguments, Scalars scalars) {
    check(try_launch(kernel, arguments, scalars));
  }

  template <typename T>
  void expect_exact_arithmetic(const char* entry, uint32_t flags);

  static inline pp_context* context_ = nullptr;
  pp_device* device_ = nullptr;
  std::string dialect_;
  std::vector<std::shared_ptr<void>> owned_;
};

INSTANTIATE_TEST_SUITE_P(, Device, testing::ValuesIn(test::devices_to_test()), device_test_name);

TEST_P(Device, ListsItsLimitsAndEstimates) {
  for (const char* name :
       {PP_CAP_COMPUTE_UNITS, PP_CAP_LANES_PER_UNIT, PP_CAP_SUBGROUP_WIDTH, PP_CAP_MAX_GROUP_SIZE,
        PP_CAP_MAX_ALLOCATION, PP_CAP_MAX_BINDINGS, PP_CAP_BYTES_PER_SECOND, PP_CAP_FP32_PER_SECOND,
        PP_CAP_LINK_BYTES_PER_SECOND, PP_CAP_LAUNCH_NS, PP_CAP_STARTUP_NS, PP_CAP_COMPILE_NS}) {
    EXPECT_GT(capability(name), 0) << name;
  }
  EXPECT_EQ(capability(PP_CAP_FP64) != 0, capability(PP_CAP_FP64_PER_SECOND) != 0);
  const pp_device_info info = info_of(device_);
  EXPECT_GT(info.memory_bytes, 0U);
  if (std::string(info.name).starts_with("Oclgrind")) {
    EXPECT_EQ(info.kind, PP_DEVICE_OTHER);
    EXPECT_EQ(capability(PP_CAP_HOST_MEMORY), 0);
  }
}

TEST_P(Device, RanksAboveOpenclOnTheSameHardware) {
  const pp_device_info own = info_of(device_);
  if (dialect_ == PP_DIALECT_OPENCL) {
    GTEST_SKIP() << "only for a vendor's own route";
  }
  bool passed_own = false;
  for (const std::string& id : test::device_ids()) {
    select(id);
    const pp_device_info other = info_of(device_);
    passed_own = passed_own || id == own.id;
    if (other.hardware == own.hardware) {
      EXPECT_TRUE(passed_own) << id;
    } else if (dialect_ == PP_DIALECT_OPENCL && !test::is_present("cuda:1")) {
      EXPECT_STRNE(other.name, own.name) << id << " was not merged";
    }
  }
}

TEST_P(Device, RunsOddAndZeroSizes) {
  pp_kernel* add = kernel(2, {dispatch("axpy")});
  for (const int64_t n : {0, 1, 2, 63, 64, 65, 1001, 4099}) {
    const Words x = random_words(n);
    const Words y = random_words(n);
    const pp_view result = upload(y);
    launch(add, {result, upload(x)}, {n, 7});
    EXPECT_EQ(read<uint32_t>(result), axpy(y, x, 7)) << n;
  }
}

TEST_P(Device, UsesAMailboxLikeAnyBuffer) {
  const Words x = random_words(9);
  Words y(x.size());
  pp_view mailbox{nullptr, 0, y.size() * sizeof y[0]};
  check(pp_buffer_create_mailbox(context_, mailbox.size, &mailbox.buffer));
  owned_.emplace_back(mailbox.buffer, pp_buffer_release);
  pp_kernel* add = kernel(2, {dispatch("axpy")});
  for (int round = 0; round < 3; ++round) {
    launch(add, {mailbox, upload(x)}, {9, 7});
    EXPECT_EQ(read<uint32_t>(mailbox), axpy(y, x, 7)) << round;
    y = random_words(9);
    check(pp_buffer_write(mailbox, y.data()));
  }
}

TEST_P(Device, RunsALargeOddSize) {
  const int64_t n = 5'000'011;
  const Words x = random_words(n);
  const Words y = random_words(n);
  const pp_view result = upload(y);
  launch(kernel(2, {dispatch("axpy")}), {result, upload(x)}, {n, 3});
  EXPECT_TRUE(read<uint32_t>(result) == axpy(y, x, 3));
}

TEST_P(Device, PassesAnEmptyViewWithoutABuffer) {
  const Words y = random_words(5);
  const pp_view result = upload(y);
  pp_step step = dispatch("axpy");
  step.groups[0] = 1;
  launch(kernel(2, {step}), {result, pp_view{}}, {0, 7});
  EXPECT_EQ(read<uint32_t>(result), y);
}

TEST_P(Device, KeepsToViewsOfOneBuffer) {
  Words expected = random_words(1000);
  const pp_view whole = upload(expected);
  pp_kernel* add = kernel(2, {dispatch("axpy")});
  const uint64_t n = 101;
  for (const uint64_t to : {1, 3, 777}) {
    const uint64_t from = 300 + to % 7;
    launch(add, {{whole.buffer, 4 * to, 4 * n}, {whole.buffer, 4 * from, 4 * n}}, {n, 5});
    for (uint64_t i = 0; i < n; ++i) {
      expected[to + i] += 5 * expected[from + i];
    }
  }
  EXPECT_EQ(read<uint32_t>(whole), expected);
}

TEST_P(Device, WorksOnBorrowedMemoryOfAnyAlignment) {
  Bytes host = random_bytes(700);
  Bytes expected = host;
  pp_kernel* add = kernel(1, {dispatch("add_to_bytes")});
  for (const size_t offset : {0, 1, 2, 7, 20, 129}) {
    // What the host writes between two loans must be seen too.
    host[offset] = 42;
    expected[offset] = 42;
    const pp_host_span span = {host.data() + offset, 333};
    pp_view view{};
    check(pp_buffer_borrow(context_, &span, 1, &view));
    launch(add, {view}, {333, 1});
    launch(add, {view}, {333, 2});
    check(pp_buffer_release(view.buffer));
    for (size_t i = 0; i < span.size; ++i) {
      expected[offset + i] += 3;
    }
    EXPECT_EQ(host, expected) << offset;
  }
}

TEST_P(Device, CoversThreeDimensionsOnce) {
  pp_step step = dispatch("number_lanes");
  size_t lanes = 1;
  for (int d = 0; d < 3; ++d) {
    step.group_size[d] = dialect_ == PP_DIALECT_C ? 1 : 4 - d;
    step.groups[d] = 3 + 2 * d;
    lanes *= step.groups[d] * step.group_size[d];
  }
  const Words y = random_words(lanes);
  Words numbers(lanes);
  std::iota(numbers.begin(), numbers.end(), 0);
  const pp_view result = upload(y);
  check(try_launch(kernel(1, {step}), {result}, {1}, 0));
  EXPECT_EQ(read<uint32_t>(result), axpy(y, numbers, 1));
}

TEST_P(Device, AddsAtomicallyIn64Bits) {
  if (capability(PP_CAP_ATOMICS64) == 0) {
    GTEST_SKIP() << "no 64-bit atomics";
  }
  const uint64_t start = (uint64_t{1} << 32) - 100;
  const pp_view count = upload(std::vector{start});
  check(try_launch(kernel(1, {dispatch("count_lanes")}), {count}, {6400}, 0));
  EXPECT_EQ(read<uint64_t>(count)[0], start + 6400);
}

TEST_P(Device, ReducesInTwoPassesThroughScratch) {
  const Words x = random_words(4001);
  const Scalars passes[] = {{4001, 300}, {14, 14}};
  const Words slots[] = {{2, 1}, {0, 2}};
  std::vector<pp_step> steps;
  for (int pass = 0; pass < 2; ++pass) {
    pp_step step = on_slots(dispatch("sum_blocks"), slots[pass]);
    step.groups[0] = pass == 0 ? 14 : 1;
    step.constants = &passes[pass];
    step.constants_size = sizeof(Scalars);
    steps.push_back(step);
  }
  const pp_view sum = upload(random_words(1));
  check(try_launch(kernel(2, steps, {14 * sizeof(uint32_t)}), {sum, upload(x)}, {1}, 0));
  EXPECT_EQ(read<uint32_t>(sum)[0], std::accumulate(x.begin(), x.end(), 0U));
}

TEST_P(Device, AcceptsUnpaddedConstants) {
  const Words x = random_words(99);
  const Words y = random_words(99);
  const uint32_t a = 11;
  pp_step step = dispatch("axpy");
  step.constants = &a;
  step.constants_size = sizeof a;
  const pp_view result = upload(y);
  check(try_launch(kernel(2, {step}), {result, upload(x)}, {99}, sizeof(int64_t)));
  EXPECT_EQ(read<uint32_t>(result), axpy(y, x, a));
}

TEST_P(Device, CopiesAndFills) {
  const Bytes x = random_bytes(500);
  Bytes expected = random_bytes(500);
  const pp_view result = upload(expected);
  const Words both = {0, 1};
  const Words first = {0};
  const pp_step copy = {
      .kind = PP_STEP_COPY, .size = 301, .destination_offset = 5, .source_offset = 18};
  const pp_step fill = {
      .kind = PP_STEP_FILL, .size = 77, .destination_offset = 291, .fill_byte = 0xa5};
  launch(kernel(2, {on_slots(copy, both), on_slots(fill, first)}), {result, upload(x)}, {1});
  std::memcpy(&expected[5], &x[18], 301);
  std::memset(&expected[291], 0xa5, 77);
  EXPECT_EQ(read<uint8_t>(result), expected);
}

TEST_P(Device, RepeatsWithRotation) {
  const int64_t n = 131;
  Words y = random_words(n);
  Words x = random_words(n);
  const pp_view result = upload(y);
  const Words to_scratch = {2, 1};
  const Words pair = {0, 2};
  pp_kernel* repeated =
      kernel(2,
             {on_slots({.kind = PP_STEP_COPY, .size = result.size}, to_scratch),
              on_slots({.kind = PP_STEP_REPEAT, .repeats = 6, .step_count = 1}, pair),
              on_slots(dispatch("axpy"), pair)},
             {result.size});
  launch(repeated, {result, upload(x)}, {n, 3});
  for (int round = 0; round < 6; ++round) {
    y = axpy(y, x, 3);
    std::swap(x, y);
  }
  EXPECT_EQ(read<uint32_t>(result), y);
}

template <typename Signature>
Signature* driver_function(const char* library, const char* name) {
  // A preloaded simulator comes before the library itself.
  void* address = dlsym(RTLD_DEFAULT, name);
  return reinterpret_cast<Signature*>(address != nullptr ? address
                                                         : dlsym(dlopen(library, RTLD_NOW), name));
}

// Sets n bytes to `a` with the driver's own API. `user` is the dialect.
pp_status native_fill(void* user, void* stream, const pp_native_binding* bindings,
                      const void* block) {
  const std::string& dialect = *static_cast<std::string*>(user);
  const auto& scalars = *static_cast<const Scalars*>(block);
  const auto byte = static_cast<uint8_t>(scalars.a);
  char* address = static_cast<char*>(bindings[0].memory) + bindings[0].origin;
  int error = 0;
  if (dialect == PP_DIALECT_CUDA) {
    error = driver_function<int(void*, uint8_t, size_t, void*)>("libcuda.so.1", "cuMemsetD8Async")(
        address, byte, scalars.n, stream);
  } else if (dialect == PP_DIALECT_OPENCL) {
    using Fill = int(void*, void*, const void*, size_t, size_t, size_t, uint32_t, void*, void*);
    error = driver_function<Fill>("libOpenCL.so.1", "clEnqueueFillBuffer")(
        stream, bindings[0].memory, &byte, 1, bindings[0].origin, scalars.n, 0, nullptr, nullptr);
  } else {
    std::memset(address, byte, scalars.n);
  }
  return error == 0 ? PP_OK : pp_fail(PP_ERROR_INTERNAL, "the driver's fill failed");
}

TEST_P(Device, OrdersANativeStepBetweenDispatches) {
  Bytes expected = random_bytes(400);
  const pp_view whole = upload(expected);
  const pp_step native = {.struct_size = sizeof native,
                          .kind = PP_STEP_NATIVE,
                          .native = native_fill,
                          .user = &dialect_};
  const pp_step add = dispatch("add_to_bytes");
  launch(kernel(1, {add, native, add}), {{whole.buffer, 13, 201}}, {201, 9});
  std::memset(&expected[13], 18, 201);
  EXPECT_EQ(read<uint8_t>(whole), expected);
}

TEST_P(Device, ExchangesDataWithEveryOtherDevice) {
  const Words x = random_words(777);
  Words expected = random_words(777);
  const pp_view input = upload(x);
  const pp_view result = upload(expected);
  for (const std::string& other : test::device_ids()) {
    for (const std::string& id : {GetParam(), other, GetParam()}) {
      select(id);
      launch(kernel(2, {dispatch("axpy")}), {result, input}, {777, 3});
      expected = axpy(expected, x, 3);
    }
  }
  EXPECT_EQ(read<uint32_t>(result), expected);
}

TEST_P(Device, TakesLargeNumbersOfLaunchesFromSeveralThreads) {
  constexpr int kLaunches = 300;
  const Words x = random_words(1001);
  const Words y = random_words(1001);
  const pp_view input = upload(x);
  const pp_view result = upload(y);
  pp_kernel* add = kernel(2, {dispatch("axpy")});
  std::vector<std::jthread> threads;
  for (uint32_t a = 1; a <= 3; ++a) {
    threads.emplace_back([&, a] {
      for (int i = 0; i < kLaunches; ++i) {
        EXPECT_EQ(try_launch(add, {result, input}, {1001, a}), PP_OK) << pp_last_error();
      }
    });
  }
  threads.clear();
  EXPECT_EQ(read<uint32_t>(result), axpy(y, x, kLaunches * (1 + 2 + 3)));
}

TEST_P(Device, TimesUnevenWork) {
  const int64_t n = 100;
  Words expected = random_words(n);
  const pp_view result = upload(expected);
  Words rounds(n);
  for (uint32_t i = 0; i < n; ++i) {
    rounds[i] = i % 10 == 0 ? 40 * i : 1;
    for (uint32_t k = 0; k < rounds[i]; ++k) {
      expected[i] = (expected[i] ^ expected[i] >> 15) * 69069 + 1;
    }
  }
  pp_kernel* iterate = kernel(2, {dispatch("iterate")});
  const auto start = std::chrono::steady_clock::now();
  check(
      try_launch(iterate, {result, upload(rounds)}, {n, 69069}, sizeof(Scalars), PP_LAUNCH_TIMED));
  double seconds = -1;
  check(pp_kernel_get_seconds(iterate, device_, &seconds));
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  // No device does 3600 dependent multiplications in a microsecond.
  EXPECT_GT(seconds, 1e-6);
  EXPECT_LT(seconds, elapsed.count());
  EXPECT_EQ(read<uint32_t>(result), expected);
}

// Triples (a, b, c): every pair of special values, then random bits, and cases where a * b + c is
// zero only if the product is rounded.
template <typename T>
std::vector<T> arithmetic_inputs() {
  using Limits = std::numeric_limits<T>;
  const T special[] = {0,
                       -T(0),
                       1,
                       -3,
                       Limits::denorm_min(),
                       Limits::min() / 3,
                       Limits::min(),
                       std::sqrt(Limits::min()) / 5,
                       Limits::max(),
                       Limits::infinity(),
                       -Limits::infinity(),
                       Limits::quiet_NaN()};
  std::vector<T> inputs;
  for (const T a : special) {
    for (const T b : special) {
      inputs.insert(inputs.end(), {a, b, 0});
    }
  }
  for (int i = 0; i < 500; ++i) {
    T any[3];
    std::memcpy(any, random_bytes(sizeof any).data(), sizeof any);
    const T a = static_cast<T>(random_words(1)[0]) / 7;
    const T b = static_cast<T>(random_words(1)[0]) / 3;
    inputs.insert(inputs.end(), {any[0], any[1], any[2], a, b, -(a * b)});
  }
  return inputs;
}

template <typename T>
bool same(T left, T right) {
  return std::isnan(left) ? std::isnan(right)
                          : left == right && std::signbit(left) == std::signbit(right);
}

template <typename T>
void Device::expect_exact_arithmetic(const char* entry, uint32_t flags) {
  if (capability(PP_CAP_EXACT_FP) == 0 || (sizeof(T) == 8 && capability(PP_CAP_FP64) == 0)) {
    GTEST_SKIP() << "the device does not promise this";
  }
  const std::vector<T> x = arithmetic_inputs<T>();
  const size_t n = x.size() / 3;
  const pp_view result = upload(random_bytes(4 * n * sizeof(T)));
  launch(kernel(2, {dispatch(entry, flags)}), {result, upload(x)}, {static_cast<int64_t>(n)});
  const std::vector<T> y = read<T>(result);
  for (size_t i = 0; i < n; ++i) {
    const T a = x[3 * i];
    const T b = x[3 * i + 1];
    const T c = x[3 * i + 2];
    SCOPED_TRACE(testing::Message() << std::hexfloat << a << ' ' << b << ' ' << c);
    ASSERT_PRED2(same<T>, y[4 * i], std::sqrt(a));
    ASSERT_PRED2(same<T>, y[4 * i + 1], a / b);
    ASSERT_PRED2(same<T>, y[4 * i + 2], a < b ? a + b : a * a);
    if (flags == PP_COMPILE_NO_FUSING || !same(y[4 * i + 3], std::fma(a, b, c))) {
      ASSERT_PRED2(same<T>, y[4 * i + 3], a * b + c);
    }
  }
}

TEST_P(Device, RoundsCorrectly) {
  expect_exact_arithmetic<float>("arithmetic32", 0);
  expect_exact_arithmetic<double>("arithmetic64", 0);
}

TEST_P(Device, FusesNothingWhenAskedNotTo) {
  expect_exact_arithmetic<float>("arithmetic32", PP_COMPILE_NO_FUSING);
  expect_exact_arithmetic<double>("arithmetic64", PP_COMPILE_NO_FUSING);
}

TEST_P(Device, RefusesBadSourceWithTheLogAtEveryLaunch) {
  const Words y = random_words(9);
  const pp_view result = upload(y);
  pp_step step = dispatch("axpy");
  step.program = program("\n\nno_such_type x;\n");
  pp_kernel* broken = kernel(1, {step});
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_EQ(try_launch(broken, {result}, {9}), PP_ERROR_COMPILE);
    const std::string message = pp_last_error();
    EXPECT_TRUE(contains(message, "no_such_type"));
    EXPECT_TRUE(contains(message, dialect_ == PP_DIALECT_CUDA ? "(3)" : ":3:"));
  }
  EXPECT_EQ(read<uint32_t>(result), y);
}

TEST_P(Device, RefusesAMissingEntryPoint) {
  // The C library has one of this name.
  EXPECT_EQ(try_launch(kernel(1, {dispatch("memset")}), {upload(random_words(9))}, {9}),
            PP_ERROR_NOT_FOUND);
  EXPECT_TRUE(contains(pp_last_error(), "memset"));
}

TEST_P(Device, RefusesTooFewArgumentsAndGoesOn) {
  if (dialect_ == PP_DIALECT_C) {
    GTEST_SKIP() << "a C entry does not declare its bindings";
  }
  const Words y = random_words(9);
  const pp_view result = upload(y);
  EXPECT_EQ(try_launch(kernel(1, {dispatch("axpy")}), {result}, {9, 1}), PP_ERROR_INVALID_ARGUMENT);
  EXPECT_TRUE(contains(pp_last_error(), "axpy"));
  const pp_view fresh = upload(y);
  launch(kernel(2, {dispatch("axpy")}), {fresh, upload(y)}, {9, 1});
  EXPECT_EQ(read<uint32_t>(fresh), axpy(y, y, 1));
}

TEST(Oclgrind, FindsNothingWrong) {
  expect_clean_under_oclgrind();
}

}  // namespace
}  // namespace pp::conformance
