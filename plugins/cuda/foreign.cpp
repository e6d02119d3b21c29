#include "foreign.hpp"

namespace pp::cuda {
namespace {

[[noreturn]] void refuse(const std::string& why) {
  throw sdk::Error(PP_ERROR_INVALID_ARGUMENT, why);
}

// All zero for an address that CUDA does not know.
struct Allocation {
  unsigned type = 0;
  unsigned is_managed = 0;
  int ordinal = 0;
  CUcontext context = nullptr;  // null for memory from a pool, or mapped by cuMemMap
  CUdeviceptr start = 0;
  size_t size = 0;
};

Allocation allocation_at(const Driver& api, CUdeviceptr address) {
  Allocation found;
  CUpointer_attribute names[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_CONTEXT,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void* values[] = {&found.type,    &found.is_managed, &found.ordinal,
                    &found.context, &found.start,      &found.size};
  api.check(api.pointer_attributes(std::size(names), names, values, address), "querying a pointer");
  return found;
}

}  // namespace

CUdeviceptr checked_address(const Context& context, void* pointer, uint64_t offset, uint64_t size) {
  const Context::Scope scope(context);
  const Allocation found = allocation_at(context.api(), device_pointer(pointer));
  if (found.is_managed == 0) {
    if (found.type != CU_MEMORYTYPE_DEVICE) {
      refuse("the pointer is not to device memory; host memory is lent with pp_buffer_borrow");
    }
    if (found.ordinal != context.ordinal()) {
      refuse("the memory belongs to cuda:" + std::to_string(found.ordinal));
    }
    if (found.context != nullptr && found.context != context.handle()) {
      refuse("the memory was not allocated in the card's primary context");
    }
  }
  const uint64_t room = found.start + found.size - device_pointer(pointer);
  const CUdeviceptr address = device_pointer(pointer) + offset;
  // A range of addresses may be reserved, and only its start be mapped.
  if (offset > room || size > room - offset ||
      allocation_at(context.api(), address + size - 1).type == 0) {
    refuse(std::to_string(size) + " bytes at offset " + std::to_string(offset) +
           " pass the end of the allocation");
  }
  return address;
}

// The default streams are those of whichever context is current.
CUstream checked_stream(const Context& context, void* stream) {
  const Context::Scope scope(context);
  const Driver& api = context.api();
  auto* handle = static_cast<CUstream>(stream);
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult result = api.stream_capture(handle, &capture);
  // Our stream would join the graph, and its work would be recorded and not run.
  if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || capture != CU_STREAM_CAPTURE_STATUS_NONE) {
    refuse("the stream is capturing a graph");
  }
  CUcontext owner = nullptr;
  if (api.stream_context(handle, &owner) != CUDA_SUCCESS || owner != context.handle()) {
    refuse("the stream belongs to another card, or not to this card's primary context");
  }
  return handle;
}

}  // namespace pp::cuda
