#include "export.hpp"

#include <perfport/interop.h>

namespace pp::python {
namespace {

std::vector<const Export*> live;

}  // namespace

Export::Export(pp_view view, pp_device* device, std::optional<void*> consumer)
    : view_(view), device_(device) {
  live.reserve(live.size() + 1);
  without_gil([&] {
    pp_native_span span = {};
    check(pp_buffer_export(view, device, &span));
    data_ = static_cast<std::byte*>(span.memory) + span.offset;
    try {
      check(consumer ? pp_device_signal_stream(device, *consumer) : PP_OK);
    } catch (...) {
      pp_buffer_unexport(view.buffer);
      throw;
    }
  });
  live.push_back(this);
}

// The consumer's own stream may have been destroyed by now, so it is the current ones that count.
Export::~Export() {
  std::erase(live, this);
  const nb::error_scope keeps_exception;
  try {
    for (const Stream& stream : current_streams(device_)) {
      pp_device_wait_stream(stream.device, stream.handle);
    }
  } catch (const std::exception&) {
    // The interpreter is ending, or this is a forked child. No later call will use the memory.
    PyErr_Clear();
  }
  pp_buffer_unexport(view_.buffer);
}

std::span<const Export* const> Export::all() {
  return live;
}

std::vector<Stream> current_streams(pp_device* device) {
  const dlpack::Place place = place_of(device);
  if (is_host(place)) {
    return {{device, nullptr}};
  }
  std::vector<Stream> streams;
  for (const nb::handle stream :
       helper("perfport._libraries", "current_streams")(place.device_id)) {
    streams.push_back({device, reinterpret_cast<void*>(nb::cast<uintptr_t>(stream))});
  }
  return streams;
}

}  // namespace pp::python
