#include "queue.hpp"

#include <algorithm>

#include "foreign.hpp"
#include "module.hpp"

namespace pp::cuda {
namespace {

class Event final : public sdk::Event {
 public:
  Event(const Context& context, bool timed) : context_(context), api_(context.api()) {
    const Context::Scope scope(context_);
    api_.check(api_.event_create(&handle_, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
               "creating an event");
  }

  ~Event() override {
    const Context::Scope scope(context_);
    api_.event_destroy(handle_);
  }

  CUevent handle() const { return handle_; }

  void wait() override {
    const Context::Scope scope(context_);
    api_.check(api_.event_wait(handle_), "waiting for an event");
  }

  bool reached() override {
    const Context::Scope scope(context_);
    const CUresult result = api_.event_query(handle_);
    if (result == CUDA_ERROR_NOT_READY) {
      return false;
    }
    api_.check(result, "querying an event");
    return true;
  }

  double seconds_since(sdk::Event& start) override {
    const Context::Scope scope(context_);
    float milliseconds = 0;
    api_.check(api_.event_milliseconds(&milliseconds, static_cast<Event&>(start).handle_, handle_),
               "reading an event's time");
    return 1e-3 * milliseconds;
  }

 private:
  const Context& context_;
  const Driver& api_;
  CUevent handle_ = nullptr;
};

CUmemorytype memory_type(const pp_copy_end& end) {
  return end.memory != nullptr ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
}

class Queue final : public sdk::Queue {
 public:
  explicit Queue(const Context& context)
      : context_(context),
        api_(context.api()),
        max_pitch_(api_.attribute(context.device(), CU_DEVICE_ATTRIBUTE_MAX_PITCH)) {
    const Context::Scope scope(context_);
    // Non-blocking, so that it and the host program's default stream never wait for each other.
    api_.check(api_.stream_create(&stream_, CU_STREAM_NON_BLOCKING), "creating a stream");
  }

  ~Queue() override {
    const Context::Scope scope(context_);
    api_.stream_destroy(stream_);
  }

  void finish() override {
    const Context::Scope scope(context_);
    api_.check(api_.stream_finish(stream_), "waiting for the device");
  }

  void record(sdk::Event& event) override {
    const Context::Scope scope(context_);
    api_.check(api_.event_record(static_cast<Event&>(event).handle(), stream_),
               "recording an event");
  }

  void wait(sdk::Event& event) override {
    const Context::Scope scope(context_);
    api_.check(api_.stream_wait(stream_, static_cast<Event&>(event).handle(), 0),
               "waiting for an event");
  }

  void copy(const pp_copy& copy) override {
    const Context::Scope scope(context_);
    if (copy.rows > 1 && std::max(copy.source.pitch, copy.destination.pitch) <= max_pitch_) {
      api_.check(copy_rows(copy), "copying rows");
      return;
    }
    for (uint64_t row = 0; row < copy.rows; ++row) {
      api_.check(copy_row(copy, row), "copying");
    }
  }

  void fill(sdk::Memory& memory, uint64_t offset, uint64_t size, uint8_t byte) override {
    const Context::Scope scope(context_);
    api_.check(api_.fill(device_pointer(memory.native()) + offset, byte, size, stream_),
               "filling memory");
  }

  void dispatch(const pp_dispatch& dispatch) override {
    auto& function = sdk::object_of<Function>(dispatch.function);
    const uint64_t* groups = dispatch.groups;
    const uint32_t* size = dispatch.group_size;
    function.check(dispatch);
    void** arguments = arguments_.bind(dispatch);
    const Context::Scope scope(context_);
    const CUresult result =
        api_.launch(function.handle(), groups[0], groups[1], groups[2], size[0], size[1], size[2],
                    function.dynamic_shared_bytes(), stream_, arguments, nullptr);
    if (result != CUDA_SUCCESS) {
      api_.fail(result, "launching '" + function.name() + "' in groups of " +
                            std::to_string(uint64_t{size[0]} * size[1] * size[2]));
    }
  }

  pp_status run_native(sdk::NativeBody body, void* user) override {
    const Context::Scope scope(context_);
    return body(user, stream_);
  }

  void wait_stream(void* stream) override { order(checked_stream(context_, stream), stream_); }
  void signal_stream(void* stream) override { order(stream_, checked_stream(context_, stream)); }
  void* stream() override { return stream_; }

 private:
  // A wait keeps the recording that it saw, so one event serves every time.
  void order(CUstream earlier, CUstream later) {
    const Context::Scope scope(context_);
    api_.check(api_.event_record(handover_.handle(), earlier), "recording an event");
    api_.check(api_.stream_wait(later, handover_.handle(), 0), "waiting for an event");
  }

  CUresult copy_row(const pp_copy& copy, uint64_t row) {
    char* to = sdk::address_of(copy.destination) + row * copy.destination.pitch;
    const char* from = sdk::address_of(copy.source) + row * copy.source.pitch;
    if (memory_type(copy.source) == memory_type(copy.destination)) {
      return api_.copy(device_pointer(to), device_pointer(from), copy.row_bytes, stream_);
    }
    if (copy.source.memory == nullptr) {
      return api_.copy_to_device(device_pointer(to), from, copy.row_bytes, stream_);
    }
    return api_.copy_to_host(to, device_pointer(from), copy.row_bytes, stream_);
  }

  // Of each end's two addresses, the driver reads the one that its type selects.
  CUresult copy_rows(const pp_copy& copy) {
    CUDA_MEMCPY2D rows{};
    rows.srcMemoryType = memory_type(copy.source);
    rows.srcHost = sdk::address_of(copy.source);
    rows.srcDevice = device_pointer(rows.srcHost);
    rows.srcPitch = copy.source.pitch;
    rows.dstMemoryType = memory_type(copy.destination);
    rows.dstHost = sdk::address_of(copy.destination);
    rows.dstDevice = device_pointer(rows.dstHost);
    rows.dstPitch = copy.destination.pitch;
    rows.WidthInBytes = copy.row_bytes;
    rows.Height = copy.rows;
    return api_.copy_rows(&rows, stream_);
  }

  const Context& context_;
  const Driver& api_;
  uint64_t max_pitch_;
  Event handover_{context_, false};
  Arguments arguments_;
  CUstream stream_ = nullptr;
};

}  // namespace

std::unique_ptr<sdk::Queue> create_queue(const Context& context) {
  return std::make_unique<Queue>(context);
}

std::unique_ptr<sdk::Event> create_event(const Context& context, bool timed) {
  return std::make_unique<Event>(context, timed);
}

}  // namespace pp::cuda
