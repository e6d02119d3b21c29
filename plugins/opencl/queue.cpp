#include "queue.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <mutex>
#include <numeric>

#include "foreign.hpp"
#include "memory.hpp"
#include "module.hpp"

namespace pp::opencl {
namespace {

// NVIDIA's clEnqueueFillBuffer cuts its offset to 32 bits, and reports success.
constexpr uint64_t kMaxPatternFill = (uint64_t{1} << 31) - 1;

// A source for writes of one byte that is still there when the queue gets to them.
constexpr auto kEveryByte = [] {
  std::array<uint8_t, 256> bytes{};
  std::iota(bytes.begin(), bytes.end(), uint8_t{0});
  return bytes;
}();

// OpenCL's events are single-use, so each recording replaces the marker.
class Event final : public sdk::Event {
 public:
  explicit Event(bool timed) : timed_(timed) {}

  bool timed() const { return timed_; }

  void reset(Owned<cl_event> marker) {
    const std::lock_guard lock(mutex_);
    marker_ = std::move(marker);
  }

  // Null if never recorded.
  Owned<cl_event> marker() {
    const std::lock_guard lock(mutex_);
    if (marker_) {
      clRetainEvent(marker_.get());
    }
    return Owned<cl_event>(marker_.get());
  }

  void wait() override {
    if (const Owned<cl_event> held = marker()) {
      cl_event event = held.get();
      check(clWaitForEvents(1, &event), "waiting for an event");
    }
  }

  bool reached() override {
    cl_int status = CL_COMPLETE;
    if (const Owned<cl_event> held = marker()) {
      check(clGetEventInfo(held.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                           nullptr),
            "querying an event");
    }
    if (status < 0) {
      throw sdk::Error(PP_ERROR_DEVICE,
                       "work on the device failed, with OpenCL error " + std::to_string(status));
    }
    return status == CL_COMPLETE;
  }

  double seconds_since(sdk::Event& start) override {
    const int64_t span = nanoseconds() - static_cast<Event&>(start).nanoseconds();
    return 1e-9 * static_cast<double>(std::max<int64_t>(span, 0));
  }

 private:
  int64_t nanoseconds() {
    const Owned<cl_event> held = marker();
    if (!held) {
      throw sdk::Error(PP_ERROR_INVALID_ARGUMENT, "the event was never recorded");
    }
    cl_long time = 0;
    check(
        clGetEventProfilingInfo(held.get(), CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr),
        "reading an event's time");
    return time;
  }

  const bool timed_;
  std::mutex mutex_;
  Owned<cl_event> marker_;
};

cl_mem buffer_of(const pp_copy_end& end) {
  return sdk::object_of<Memory>(end.memory).buffer();
}

class Queue final : public sdk::Queue {
 public:
  explicit Queue(const Context& context)
      : context_(context),
        starts_kernels_unasked_(is_nvidia(context.device)),
        plain_(open(0)),
        current_(plain_.get()) {}

  void finish() override { check(clFinish(queue()), "waiting for the device"); }

  void record(sdk::Event& event) override {
    if (static_cast<Event&>(event).timed() && !profiled_) {
      start_profiling();
    }
    cl_event marker = nullptr;
    check(clEnqueueMarkerWithWaitList(queue(), 0, nullptr, &marker), "recording an event");
    static_cast<Event&>(event).reset(Owned<cl_event>(marker));
    flush();  // Otherwise another queue, or a thread that polls, could wait for ever.
  }

  void wait(sdk::Event& event) override {
    if (const Owned<cl_event> held = static_cast<Event&>(event).marker()) {
      cl_event marker = held.get();
      check(clEnqueueBarrierWithWaitList(queue(), 1, &marker, nullptr), "waiting for an event");
      flush();
    }
  }

  void copy(const pp_copy& copy) override {
    if (copy.source.memory == nullptr && copy.destination.memory == nullptr) {
      copy_on_host(copy);
    } else {
      copy_on_device(copy);
    }
    flush();
  }

  void fill(sdk::Memory& memory, uint64_t offset, uint64_t size, uint8_t byte) override {
    cl_mem buffer = static_cast<Memory&>(memory).buffer();
    if (offset + size <= kMaxPatternFill) {
      fill_with_pattern(buffer, offset, size, byte);
    } else {
      fill_by_copying(buffer, offset, size, byte);
    }
    flush();
  }

  void dispatch(const pp_dispatch& dispatch) override {
    auto& function = sdk::object_of<Function>(dispatch.function);
    size_t global[3];
    size_t local[3];
    for (int d = 0; d < 3; ++d) {
      local[d] = dispatch.group_size[d];
      if (__builtin_mul_overflow(dispatch.groups[d], local[d], &global[d])) {
        fail(CL_INVALID_GLOBAL_WORK_SIZE, "launching '" + function.name() + "'");
      }
    }
    function.bind(dispatch);
    const cl_int error = clEnqueueNDRangeKernel(queue(), function.kernel(), 3, nullptr, global,
                                                local, 0, nullptr, nullptr);
    if (error != CL_SUCCESS) {
      fail(error, "launching '" + function.name() + "'");
    }
    if (!starts_kernels_unasked_) {
      flush();
    }
  }

  pp_status run_native(sdk::NativeBody body, void* user) override {
    const pp_status status = body(user, queue());
    flush();
    return status;
  }

  void wait_stream(void* stream) override {
    order_queues(static_cast<cl_command_queue>(stream), queue());
  }

  void signal_stream(void* stream) override {
    order_queues(queue(), static_cast<cl_command_queue>(stream));
  }

  // Once others know the queue, work can no longer move to the one that is timed.
  void* stream() override {
    if (!profiled_) {
      start_profiling();
    }
    return queue();
  }

 private:
  Owned<cl_command_queue> open(cl_command_queue_properties properties) const {
    return create("creating a queue", clCreateCommandQueue, context_.handle.get(), context_.device,
                  properties);
  }

  // Profiling slows every launch, and a queue cannot change its mind, so work moves to another.
  void start_profiling() {
    finish();
    profiled_ = open(CL_QUEUE_PROFILING_ENABLE);
    current_ = profiled_.get();
  }

  cl_command_queue queue() const { return current_; }
  void flush() { check(clFlush(queue()), "submitting work"); }

  cl_int copy_row(const pp_copy_end& to, const pp_copy_end& from, size_t size) {
    if (from.memory == nullptr) {
      return clEnqueueWriteBuffer(queue(), buffer_of(to), CL_FALSE, to.offset, size,
                                  sdk::address_of(from), 0, nullptr, nullptr);
    }
    if (to.memory == nullptr) {
      return clEnqueueReadBuffer(queue(), buffer_of(from), CL_FALSE, from.offset, size,
                                 sdk::address_of(to), 0, nullptr, nullptr);
    }
    return clEnqueueCopyBuffer(queue(), buffer_of(from), buffer_of(to), from.offset, to.offset,
                               size, 0, nullptr, nullptr);
  }

  cl_int copy_rows(const pp_copy& copy) {
    const pp_copy_end& to = copy.destination;
    const pp_copy_end& from = copy.source;
    const size_t region[] = {copy.row_bytes, copy.rows, 1};
    const size_t to_origin[] = {to.offset % to.pitch, to.offset / to.pitch, 0};
    const size_t from_origin[] = {from.offset % from.pitch, from.offset / from.pitch, 0};
    const size_t zero[3] = {};
    if (from.memory == nullptr) {
      return clEnqueueWriteBufferRect(queue(), buffer_of(to), CL_FALSE, to_origin, zero, region,
                                      to.pitch, 0, from.pitch, 0, sdk::address_of(from), 0, nullptr,
                                      nullptr);
    }
    if (to.memory == nullptr) {
      return clEnqueueReadBufferRect(queue(), buffer_of(from), CL_FALSE, from_origin, zero, region,
                                     from.pitch, 0, to.pitch, 0, sdk::address_of(to), 0, nullptr,
                                     nullptr);
    }
    if (from.memory == to.memory && from.pitch != to.pitch) {
      return CL_INVALID_VALUE;  // as the driver would say
    }
    return clEnqueueCopyBufferRect(queue(), buffer_of(from), buffer_of(to), from_origin, to_origin,
                                   region, from.pitch, 0, to.pitch, 0, 0, nullptr, nullptr);
  }

  // Writes one byte, then doubles the filled part until it is `size` long.
  void fill_by_copying(cl_mem buffer, uint64_t offset, uint64_t size, uint8_t byte) {
    check(clEnqueueWriteBuffer(queue(), buffer, CL_FALSE, offset, 1, &kEveryByte[byte], 0, nullptr,
                               nullptr),
          "filling memory");
    for (uint64_t filled = 1; filled < size; filled *= 2) {
      check(clEnqueueCopyBuffer(queue(), buffer, buffer, offset, offset + filled,
                                std::min(filled, size - filled), 0, nullptr, nullptr),
            "filling memory");
    }
  }

  void fill_with_pattern(cl_mem buffer, uint64_t offset, uint64_t size, uint8_t byte) {
    // Drivers store one pattern at a time, so a wide one is much faster.
    const uint64_t width = (offset | size) % 16 == 0 ? 16 : (offset | size) % 4 == 0 ? 4 : 1;
    uint8_t pattern[16];
    std::memset(pattern, byte, sizeof pattern);
    check(clEnqueueFillBuffer(queue(), buffer, pattern, width, offset, size, 0, nullptr, nullptr),
          "filling memory");
  }

  void copy_on_device(const pp_copy& copy) {
    if (copy.rows > 1) {
      // Drivers differ in which rectangles they accept near the edges of a buffer.
      const cl_int error = copy_rows(copy);
      if (error != CL_INVALID_VALUE) {
        check(error, "copying rows");
        return;
      }
    }
    pp_copy_end to = copy.destination;
    pp_copy_end from = copy.source;
    for (uint64_t row = 0; row < copy.rows; ++row) {
      check(copy_row(to, from, copy.row_bytes), "copying");
      to.offset += to.pitch;
      from.offset += from.pitch;
    }
  }

  void copy_on_host(const pp_copy& copy) {
    finish();
    for (uint64_t row = 0; row < copy.rows; ++row) {
      std::memmove(sdk::address_of(copy.destination) + row * copy.destination.pitch,
                   sdk::address_of(copy.source) + row * copy.source.pitch, copy.row_bytes);
    }
  }

  const Context& context_;
  // NVIDIA's driver submits a kernel as it is enqueued, and a flush only adds a microsecond.
  const bool starts_kernels_unasked_;
  const Owned<cl_command_queue> plain_;  // kept, since another thread may be waiting for it
  Owned<cl_command_queue> profiled_;
  std::atomic<cl_command_queue> current_;
};

}  // namespace

std::unique_ptr<sdk::Queue> create_queue(const Context& context) {
  return std::make_unique<Queue>(context);
}

std::unique_ptr<sdk::Event> create_event(bool timed) {
  return std::make_unique<Event>(timed);
}

}  // namespace pp::opencl
