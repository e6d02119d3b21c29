// The mock's sharing of memory and streams. Any address is device memory, and a stream is a queue.
#include <perfport/plugin_interop.h>

#include "mock.hpp"

namespace pp::test::mock {
namespace {

pp_backend_queue& queue_of(pp_backend_device& device, void* stream) {
  if (stream != nullptr) {
    return *static_cast<pp_backend_queue*>(stream);
  }
  const std::lock_guard lock(device.mutex);
  if (device.default_stream == nullptr) {
    device.default_stream = add_queue(device);
  }
  return *device.default_stream;
}

}  // namespace

const void* interop_functions() {
  static constexpr pp_plugin_interop kTable{
      sizeof kTable,
      [](pp_backend_device*, void* native, uint64_t offset, uint64_t, pp_foreign_place* place) {
        *place = {nullptr, reinterpret_cast<uintptr_t>(native) + offset, 0};
        return inject("memory_locate");
      },
      [](pp_backend_device*, const pp_foreign_place* place, uint64_t size, pp_binding* binding) {
        if (const pp_status status = inject("memory_import")) {
          return status;
        }
        auto* bytes = reinterpret_cast<uint8_t*>(place->offset);
        binding->origin = 0;
        return hand_out(new pp_backend_memory{.bytes = bytes, .size = size, .imported = true},
                        &binding->memory);
      },
      [](pp_backend_queue* queue, void* stream) {
        const pp_status status = inject("queue_wait_stream", queue);
        return status != PP_OK ? status : follow(*queue, queue_of(*queue->device, stream));
      },
      [](pp_backend_queue* queue, void* stream) {
        const pp_status status = inject("queue_signal_stream", queue);
        return status != PP_OK ? status : follow(queue_of(*queue->device, stream), *queue);
      },
      [](pp_backend_queue* queue, void** stream) {
        *stream = queue;
        return inject("queue_stream", queue);
      },
      [](pp_backend_device* device) -> void* { return static_cast<MockDriver*>(device); }};
  return &kTable;
}

}  // namespace pp::test::mock

void pp_backend_device::copy(void* stream, uint8_t* out, uint8_t* in, uint64_t size) {
  using namespace pp::test::mock;
  enqueue(queue_of(*this, stream), {.kind = "copy", .bytes = {out, in}, .size = size});
}

bool pp_backend_device::finish(void* stream) {
  using namespace pp::test::mock;
  return finish_queue(queue_of(*this, stream)) == PP_OK;
}
