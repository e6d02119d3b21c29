// Plans of several steps through the core, and data that moves between devices.
#include <dlfcn.h>

#include <cstring>
#include <numeric>

#include "ppinfo/conformance/core.hpp"
#include "ppinfo/kernels.hpp"

namespace pp::conformance {
namespace {

constexpr const char* kInOrder =
    "A queue's work must run in order, each step seeing the writes of those before it.";

PP_CHECK(Core, "core/copy-and-fill", "A plan's copies and fills take effect in order.", kInOrder) {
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
  require_equal(read<uint8_t>(result), expected);
}

PP_CHECK(Core, "core/two-pass-reduction",
         "The lanes of a group share memory and a barrier, and a dispatch reads the last one's "
         "results.",
         "Pass `group_size` to the driver as it is, and keep the queue in order.") {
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
  require_equal(read<uint32_t>(sum), {std::accumulate(x.begin(), x.end(), 0U)});
}

PP_CHECK(Core, "core/repeat-with-rotation",
         "One function can be enqueued again at once, with other bindings.",
         "Copy the bindings before `dispatch` returns.") {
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
  require_equal(read<uint32_t>(result), y);
}

// From a driver that the plugin has loaded; otherwise null.
template <typename Signature>
Signature* driver_function(std::initializer_list<const char*> libraries, const char* name) {
  void* address = dlsym(RTLD_DEFAULT, name);  // A preloaded simulator comes first.
  for (const char* library : libraries) {
    void* loaded = address == nullptr ? dlopen(library, RTLD_NOW | RTLD_NOLOAD) : nullptr;
    address = loaded != nullptr ? dlsym(loaded, name) : address;
  }
  return reinterpret_cast<Signature*>(address);
}

// A native step that sets n bytes to `a` with the driver's own API, if it knows the driver.
struct NativeFill {
  std::string dialect;
  bool done = false;

  static pp_status step(void* user, void* stream, const pp_native_binding* bindings,
                        const void* block) {
    const auto& scalars = *static_cast<const Scalars*>(block);
    const int error = static_cast<NativeFill*>(user)->fill(stream, bindings[0], scalars.n,
                                                           static_cast<uint8_t>(scalars.a));
    return error == 0 ? PP_OK : pp_fail(PP_ERROR_INTERNAL, "the driver's fill failed");
  }

  int fill(void* stream, const pp_native_binding& binding, size_t size, uint8_t byte) {
    if (dialect == PP_DIALECT_OPENCL) {
      using Fill = int(void*, void*, const void*, size_t, size_t, size_t, uint32_t, void*, void*);
      auto* set = driver_function<Fill>({"libOpenCL.so.1"}, "clEnqueueFillBuffer");
      done = set != nullptr;
      return done ? set(stream, binding.memory, &byte, 1, binding.origin, size, 0, nullptr, nullptr)
                  : 0;
    }
    if (dialect == PP_DIALECT_WGSL) {
      return 0;
    }
    char* address = static_cast<char*>(binding.memory) + binding.origin;
    if (dialect == PP_DIALECT_C) {
      done = stream == nullptr;
      std::fill_n(address, done ? size : 0, byte);
      return 0;
    }
    using Fill = int(void*, uint8_t, size_t, void*);
    Fill* set = nullptr;
    if (dialect == PP_DIALECT_HIP) {
      set = driver_function<Fill>({"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"},
                                  "hipMemsetD8Async");
    }
    if (set == nullptr) {  // HIP also runs over NVIDIA's driver.
      set = driver_function<Fill>({"libcuda.so.1"}, "cuMemsetD8Async");
    }
    done = set != nullptr;
    return done ? set(address, byte, size, stream) : 0;
  }
};

// Before any other device starts, so that the only driver in the process is this device's.
PP_CHECK(Core, "core/native-step",
         "Work that a native step gives to the driver runs between the dispatches around it.",
         "`queue_native` must pass the stream that the queue uses, and `memory_native` the "
         "driver's own pointer or handle.") {
  Bytes expected = random_bytes(400);
  const pp_view whole = upload(expected);
  NativeFill fill{dialect_};
  const pp_step native = {.struct_size = sizeof native,
                          .kind = PP_STEP_NATIVE,
                          .native = NativeFill::step,
                          .user = &fill};
  const pp_step add = dispatch("add_to_bytes");
  const pp_status status =
      try_launch(kernel(1, {add, native, add}), {{whole.buffer, 13, 201}}, {201, 9});
  skip_if(status == PP_ERROR_UNSUPPORTED && !fill.done, "native steps are optional, and absent");
  check(status);
  skip_if(!fill.done, "ppinfo does not know the driver's own API");
  std::memset(&expected[13], 18, 201);
  require_equal(read<uint8_t>(whole), expected);
}

PP_CHECK(Core, "core/other-devices",
         "The device works in one process with every other, and exchanges data with it.",
         "Test the other device alone. If it passes, look for state or symbols that the two "
         "drivers share.") {
  const Words x = random_words(777);
  Words expected = random_words(777);
  const pp_view input = upload(x);
  const pp_view result = upload(expected);
  pp_device* own = device_;
  size_t count = 0;
  check(pp_context_count_devices(context(), &count));
  for (size_t index = 0; index < count; ++index) {
    pp_device* other = nullptr;
    check(pp_context_get_device(context(), index, &other));
    select(other);
    if (other != own && !apps::why_no_kernels(dialect_, no_compiler_).empty()) {
      continue;
    }
    const std::string what = "the result after a launch on " + id_;
    for (pp_device* device : {own, other, own}) {
      select(device);
      launch(kernel(2, {dispatch("axpy")}), {result, input}, {777, 3});
      expected = axpy(expected, x, 3);
    }
    require_equal(read<uint32_t>(result), expected, what);
  }
}

}  // namespace
}  // namespace pp::conformance
