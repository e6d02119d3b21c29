#include "foreign.hpp"

namespace pp::opencl {
namespace {

[[noreturn]] void refuse(const std::string& why) {
  throw sdk::Error(PP_ERROR_INVALID_ARGUMENT, why);
}

template <typename T>
T buffer_info(cl_mem buffer, cl_mem_info name) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles
  check(clGetMemObjectInfo(buffer, name, sizeof(T), &value, nullptr), "querying a buffer");
  return value;
}

cl_context owner_of(cl_command_queue queue) {
  cl_context owner = nullptr;
  if (queue == nullptr || clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &owner,
                                                nullptr) != CL_SUCCESS) {
    refuse("the stream is not a cl_command_queue");
  }
  return owner;
}

}  // namespace

pp_foreign_place locate_buffer(const Context& context, cl_mem buffer, uint64_t offset,
                               uint64_t size) {
  if (buffer_info<cl_context>(buffer, CL_MEM_CONTEXT) != context.handle.get()) {
    refuse("the buffer belongs to another cl_context; use pp_device_get_driver_context's");
  }
  constexpr cl_mem_flags kRestrictions = CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY |
                                         CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY |
                                         CL_MEM_HOST_NO_ACCESS;
  if (buffer_info<cl_mem_object_type>(buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER ||
      (buffer_info<cl_mem_flags>(buffer, CL_MEM_FLAGS) & kRestrictions) != 0) {
    refuse("the memory must be a buffer that kernels and the host may both read and write");
  }
  const auto room = buffer_info<size_t>(buffer, CL_MEM_SIZE);
  if (offset > room || size > room - offset) {
    refuse(std::to_string(size) + " bytes at offset " + std::to_string(offset) +
           " pass the end of the allocation");
  }
  if (auto* parent = buffer_info<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    offset += buffer_info<size_t>(buffer, CL_MEM_OFFSET);
    buffer = parent;
  }
  // A buffer over the application's host memory may be that very memory, however it is aligned.
  const uint64_t bits = device_info<cl_uint>(context.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8 |
                        reinterpret_cast<uintptr_t>(buffer_info<void*>(buffer, CL_MEM_HOST_PTR));
  return {buffer, offset, bits & -bits};
}

void order_queues(cl_command_queue earlier, cl_command_queue later) {
  if (owner_of(earlier) != owner_of(later)) {
    check(clFinish(earlier), "waiting for a queue");
    return;
  }
  cl_event marker = nullptr;
  check(clEnqueueMarkerWithWaitList(earlier, 0, nullptr, &marker), "recording an event");
  const Owned<cl_event> held(marker);
  check(clFlush(earlier), "submitting work");
  check(clEnqueueBarrierWithWaitList(later, 1, &marker, nullptr), "waiting for an event");
}

}  // namespace pp::opencl
