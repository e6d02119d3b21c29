#include "foreign.hpp"

namespace pp::hip {
namespace {

void require(bool holds, const std::string& otherwise) {
  if (!holds) {
    throw sdk::Error(PP_ERROR_INVALID_ARGUMENT, otherwise);
  }
}

}  // namespace

// Not by hipPointerGetAttributes, whose struct and numbers changed in ROCm 6.
uint64_t checked_address(const Context& context, void* pointer, uint64_t offset, uint64_t size) {
  const Driver& api = context.api();
  const Context::Scope scope(context);
  void* start = nullptr;
  size_t length = 0;
  const hipError_t result = api.address_range(&start, &length, pointer);
  api.ignore(result);
  require(result == hipSuccess,
          "HIP did not allocate this pointer; host memory is lent with pp_buffer_borrow");

  int owner = 0;
  api.check(api.pointer_attribute(&owner, HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, pointer),
            "querying a pointer");
  require(owner == context.ordinal(), "the memory belongs to hip:" + std::to_string(owner));

  const auto address = reinterpret_cast<uint64_t>(pointer);
  const uint64_t room = length - (address - reinterpret_cast<uint64_t>(start));
  require(offset <= room && size <= room - offset, std::to_string(size) + " bytes at offset " +
                                                       std::to_string(offset) +
                                                       " pass the end of the allocation");
  return address + offset;
}

// The null stream is that of whichever device is current.
hipStream_t checked_stream(const Context& context, void* stream) {
  const Driver& api = context.api();
  const Context::Scope scope(context);
  auto* handle = static_cast<hipStream_t>(stream);
  hipStreamCaptureStatus capture = hipStreamCaptureStatusNone;
  const hipError_t result = api.stream_capture(handle, &capture);
  api.ignore(result);
  // Our stream would join the graph, and its work would be recorded and not run.
  require(result == hipSuccess && capture == hipStreamCaptureStatusNone,
          "the stream is capturing a graph, or is not HIP's");
  // ROCm 5.2 would follow hipStreamPerThread, which is a number, as a pointer.
  require(handle == hipStreamPerThread || api.stream_device(handle) == context.ordinal(),
          "the stream belongs to another card");
  return handle;
}

}  // namespace pp::hip
