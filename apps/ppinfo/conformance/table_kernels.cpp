// A plugin's compiler, and how its dispatches reach memory.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "ppinfo/conformance/table.hpp"

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace pp::conformance {
namespace {

// Counts what is written to stdout and stderr while `action`, which must not throw, runs.
template <typename Action>
off_t bytes_printed_by(const Action& action) {
  const int capture = memfd_create("printed", MFD_CLOEXEC);
  const int usual = dup(STDERR_FILENO);  // A worker's stdout is its stderr.
  dup2(capture, STDOUT_FILENO);
  dup2(capture, STDERR_FILENO);
  action();
  std::fflush(nullptr);
  dup2(usual, STDOUT_FILENO);
  dup2(usual, STDERR_FILENO);
  const off_t size = lseek(capture, 0, SEEK_END);
  close(usual);
  close(capture);
  return size;
}

PP_CHECK(Described, "table/compiler-identity",
         "`compiler_identity` gives the same text each time. With no compiler it gives "
         "PP_ERROR_NOT_FOUND and says what to install, and `compile` fails too.",
         "Give the compiler's name, version and flags, since they are the key of the cache.") {
  const std::string& target = description_.target;
  if (!no_compiler().empty()) {
    require(no_compiler() != kNoMessage, no_compiler());
    const PluginError error = error_of([&] { plugin_.compile(target, "\n"); });
    require(error.status != PP_OK, "it says that it has no compiler, but compiles");
    require(error.what() != kNoMessage, error.what());
    return;
  }
  const std::string identity = plugin_.identity(target);
  require(!identity.empty(), "the identity is empty");
  require(plugin_.identity(target) == identity, "a second call gives another identity");
}

PP_CHECK(Described, "table/compiler-options", "`compile` passes `options` to the compiler.",
         "Pass each option as one argument.") {
  skip_if(description_.dialect == PP_DIALECT_WGSL, "WGSL has no options");
  const std::string guarded = "#if ANSWER != 42\n#error\n#endif\n" + source();
  require(!plugin_.compile(description_.target, guarded, 0, {"-DANSWER=42"}).empty(),
          "the binary is empty");
}

PP_CHECK(Described, "table/refuses-bad-source",
         "`compile` fails with PP_ERROR_COMPILE and the compiler's log, and prints nothing.",
         "Capture the compiler's output, and pass it to `fail`.") {
  const std::string bad =
      (description_.dialect == PP_DIALECT_WGSL ? "const_assert false; // my own words\n"
                                               : "#warning careful\n#error my own words\n") +
      source();
  PluginError error(PP_OK, "");
  const off_t printed = bytes_printed_by(
      [&] { error = error_of([&] { plugin_.compile(description_.target, bad); }); });
  require_status(error.status, PP_ERROR_COMPILE, "compiling an #error");
  require_part(error.what(), "my own words");
  skip_if(description_.target.starts_with("NVIDIA CUDA/"),
          "NVIDIA's OpenCL compiler prints its count of errors, a known limit");
  require(printed == 0, "it printed " + std::to_string(printed) + " bytes");
}

PP_CHECK(Table, "table/origin",
         "A binding designates its memory plus `origin`, which may be odd or negative.",
         "Add `origin` to the address in `dispatch`, or pass it after the buffer in opencl-c.") {
  const Bytes data = random_bytes(300);
  pp_backend_memory* memory = upload(data);
  dispatch(queue_, function("add_to_bytes"), {{memory, 37}}, {100, 5});
  require_equal(download<uint8_t>(memory, 300), added(data, 37, 137, 5),
                "the memory, bound at origin 37,");
  memory = upload(data);
  dispatch(queue_, function("count_in_tail"), {{memory, -70}}, {200, 70});
  require_equal(download<uint8_t>(memory, 300), added(data, 0, 130, 1),
                "the memory, bound at origin -70,");
}

PP_CHECK(Table, "table/resources",
         "`function_describe` gives figures that fit the kernel and the device, or 0, and writes "
         "only as much as the caller's struct holds.",
         "Leave at 0 what the driver cannot say. A group that is too large is no error.") {
  skip_if(plugin_->function_describe == nullptr, "function_describe is optional");
  pp_backend_function* sum = function("sum_blocks");
  const uint32_t lanes = group_size_for(description_.dialect);
  pp_resources found = PP_INIT(pp_resources);
  check(plugin_->function_describe(sum, lanes, &found));
  require(found.struct_size == sizeof found, "it changed struct_size");
  require(found.max_group_size == 0 || found.max_group_size >= lanes,
          "max_group_size is " + std::to_string(found.max_group_size));
  const auto shared = static_cast<int64_t>(found.shared_bytes);
  require(
      shared == 0 || (shared >= 256 && shared <= description_.capabilities[PP_CAP_SHARED_BYTES]),
      "a kernel that shares 256 bytes is said to share " + std::to_string(shared));
  require(found.occupancy >= 0 && found.occupancy <= 1,
          "the occupancy is " + std::to_string(found.occupancy));

  check(plugin_->function_describe(sum, 1 << 20, &found));
  require(found.occupancy == 0, "groups of 2^20 lanes are said to be resident");
  pp_resources older = {.struct_size = offsetof(pp_resources, occupancy), .occupancy = -1};
  check(plugin_->function_describe(sum, lanes, &older));
  require(older.occupancy == -1, "it wrote past the end of a shorter struct");
}

PP_CHECK(Table, "table/binary-targets",
         "The device loads and runs a binary for each of its `binary_targets`.",
         "List only targets whose every instruction the device has.") {
  const std::string kernels = source();
  bool ran = false;
  for (const std::string& target : description_.binary_targets) {
    std::string binary;
    // A device can load binaries for a target that today's compiler has dropped.
    if (error_of([&] { binary = plugin_.compile(target, kernels); }).status != PP_OK) {
      continue;
    }
    const Bytes data = random_bytes(131);
    pp_backend_memory* memory = upload(data);
    pp_backend_function* add = nullptr;
    const PluginError error = error_of([&] { add = function_in(binary, "add_to_bytes"); });
    require(error.status == PP_OK, "loading a binary for " + target + ": " + error.what());
    dispatch(queue_, add, {{memory}}, {131, 7});
    require_equal(download<uint8_t>(memory, 131), added(data, 0, 131, 7),
                  "the result for " + target);
    ran = true;
  }
  skip_if(!ran, "it lists no other target that its compiler accepts");
}

PP_CHECK(Table, "table/wrap",
         "With PP_CAP_HOST_MEMORY, `memory_wrap` works on the host's bytes in place, at any "
         "alignment. Without it, it is NULL or gives PP_ERROR_UNSUPPORTED.",
         "List that capability only if the device and the host see each other's writes.") {
  Bytes host = random_bytes(300);
  pp_backend_memory* memory = nullptr;
  if (description_.capabilities[PP_CAP_HOST_MEMORY] == 0) {
    if (plugin_->memory_wrap != nullptr) {
      require_status(plugin_->memory_wrap(device_, &host[3], 200, &memory), PP_ERROR_UNSUPPORTED,
                     "memory_wrap");
    }
    return;
  }
  pp_backend_function* add = function("add_to_bytes");
  check(plugin_->memory_wrap(device_, &host[3], 200, &memory));
  const std::shared_ptr<void> owner(memory, [&](auto*) { plugin_->memory_free(device_, memory); });
  for (uint8_t round = 0; round < 3; ++round) {
    host[50] = round;
    const Bytes expected = added(host, 3, 203, 5);
    dispatch(queue_, add, {{memory, 0}}, {200, 5});
    check(plugin_->queue_finish(queue_));
    require_equal(host, expected, "the host's memory");
  }
}

PP_CHECK(Table, "table/reused-handle",
         "A dispatch binds the memory that it is given, even if freed memory had the same handle.",
         "Do not skip setting an argument because its handle is the same as last time.") {
  pp_backend_function* add = function("add_to_bytes");
  for (uint8_t round = 0; round < 8; ++round) {
    pp_backend_memory* memory = nullptr;
    check(plugin_->memory_allocate(device_, 100, &memory));
    check(plugin_->fill(queue_, memory, 0, 100, round));
    dispatch(queue_, add, {{memory}}, {100, 5});
    const Bytes found = download<uint8_t>(memory, 100);
    plugin_->memory_free(device_, memory);
    require_equal(found, Bytes(100, round + 5));
  }
}

PP_CHECK(Table, "table/large-offset", "Copies, fills and bindings reach offsets past 4 GiB.",
         "Keep offsets and origins in 64 bits, or lower PP_CAP_MAX_ALLOCATION.") {
  constexpr int64_t kHigh = int64_t{1} << 32;
  skip_if(description_.capabilities[PP_CAP_MAX_ALLOCATION] < kHigh + 400,
          "no allocation of over 4 GiB");
  pp_backend_function* add = function("add_to_bytes");
  pp_backend_memory* memory = nullptr;
  const PluginError error = error_of([&] { memory = allocate(kHigh + 400); });
  skip_if(error.status == PP_ERROR_OUT_OF_MEMORY, "4 GiB of the device's memory are not free");
  require(error.status == PP_OK, error.what());
  Bytes low = random_bytes(400);
  Bytes high = random_bytes(400);
  copy({memory}, {nullptr, low.data()}, 400);
  copy({memory, nullptr, kHigh}, {nullptr, high.data()}, 400);

  check(plugin_->fill(queue_, memory, kHigh + 5, 101, 20));
  std::memset(&high[5], 20, 101);
  dispatch(queue_, add, {{memory, kHigh + 50}}, {100, 3});
  high = added(high, 50, 150, 3);
  copy({memory, nullptr, kHigh + 200}, {memory, nullptr, kHigh}, 160);
  std::memcpy(&high[200], high.data(), 160);

  Bytes found(400);
  copy({nullptr, found.data()}, {memory, nullptr, kHigh}, 400);
  require_equal(found, high, "the bytes at 4 GiB");
  require_equal(download<uint8_t>(memory, 400), low, "the first bytes");
}

#ifdef __x86_64__
PP_CHECK(Table, "table/large-range-of-subnormals",
         "With PP_CAP_EXACT_FP, kernels keep subnormals even if the host flushes them to zero, and "
         "the host's mode is left as it was.",
         "Set the default floating-point mode on each thread that runs a kernel, and restore it.") {
  skip_if(description_.capabilities[PP_CAP_EXACT_FP] == 0, "the device does not list exact_fp");
  constexpr int64_t kCount = 100'000;
  const uint32_t subnormal = 0x00000400;
  const uint32_t half = 0x3f000000;
  Words inputs;
  for (int64_t i = 0; i < kCount; ++i) {
    inputs.insert(inputs.end(), {subnormal, half, 0});
  }
  pp_backend_memory* result = upload(random_words(8 * kCount));
  const std::vector<pp_binding> bindings = {{result}, {upload(inputs)}};
  pp_backend_function* arithmetic = function("arithmetic32");

  const unsigned usual = _mm_getcsr();
  const unsigned flushing = _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;
  _mm_setcsr(usual | flushing);
  const PluginError error = error_of([&] { dispatch(queue_, arithmetic, bindings, {kCount}); });
  const unsigned after = _mm_getcsr();
  _mm_setcsr(usual);

  require(error.status == PP_OK, error.what());
  require((after & flushing) == flushing, "the dispatch changed the host's mode");
  const Words y = download<uint32_t>(result, 8 * kCount);
  Words quotients(kCount);
  for (int64_t i = 0; i < kCount; ++i) {
    quotients[i] = y[8 * i + 1];
  }
  require_equal(quotients, Words(kCount, 2 * subnormal), "the quotients' bits");
}
#endif

}  // namespace
}  // namespace pp::conformance
