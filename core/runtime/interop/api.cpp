// The C API of interop.h.
#include <perfport/interop.h>

#include "boundary.hpp"
#include "interop/foreign.hpp"
#include "support/sized.hpp"

using namespace pp::runtime;

namespace {

Device* find_holder(Buffer& buffer) {
  const auto devices = buffer.context().devices();
  std::vector<uint64_t> downloads(devices.size());
  const Range whole{0, buffer.size()};
  const std::lock_guard lock(buffer.mutex());
  for (const std::unique_ptr<Device>& device : devices) {
    const auto holds_most = [&] {
      return !device->in_place() && buffer.has_replica(*device) &&
             buffer.count_missing(*device, whole, PP_ACCESS_READ, downloads) <= whole.end / 2;
    };
    if (buffer.home() != nullptr ? buffer.is_home(*device) : holds_most()) {
      return device.get();
    }
  }
  return nullptr;
}

}  // namespace

pp_status pp_device_wait_stream(pp_device* device, void* stream) {
  return guarded([&] { Foreign(object(device)).wait(stream); });
}

pp_status pp_device_signal_stream(pp_device* device, void* stream) {
  return guarded([&] { Foreign(object(device)).signal(stream); });
}

pp_status pp_device_get_stream(pp_device* device, void** stream) {
  return guarded([&] { output(stream) = Foreign(object(device)).stream(); });
}

pp_status pp_device_get_driver_context(pp_device* device, void** driver_context) {
  return guarded([&] { output(driver_context) = Foreign(object(device)).driver_context(); });
}

pp_status pp_buffer_import(pp_device* device, const pp_native_span* spans, size_t count,
                           pp_view* views) {
  return guarded([&] {
    Device& home = object(device);
    const Foreign foreign(home);
    std::vector<Extent> extents;
    for (const pp_native_span& span : read_array(spans, count, "spans")) {
      extents.push_back(foreign.locate(span));
    }
    home.context().loans().lend(home.context(), &home, extents, read_array(views, count, "views"));
  });
}

pp_status pp_buffer_release_to_stream(pp_buffer* buffer, void* stream) {
  return buffer == nullptr ? PP_OK : guarded([&] { object(buffer).release_to_stream(stream); });
}

pp_status pp_buffer_export(pp_view view, pp_device* device, pp_native_span* span) {
  return guarded([&] {
    pp_native_span& result = output(span);
    Buffer& buffer = object(view.buffer);
    buffer.context().check_owns(object(device));
    result = buffer.start_export(object(device), buffer.checked_range(view.offset, view.size));
  });
}

pp_status pp_buffer_get_device(pp_buffer* buffer, pp_device** device) {
  return guarded([&] { output(device) = find_holder(object(buffer)); });
}

pp_status pp_buffer_get_loan(pp_buffer* buffer, pp_loan* loan) {
  return guarded([&] {
    const Buffer& lent = object(buffer);
    void* host = lent.is_borrowed() ? reinterpret_cast<void*>(lent.loan().bytes.begin) : nullptr;
    write_sized(loan, pp_loan{0, host, lent.is_imported()}, "loan");
  });
}

pp_status pp_buffer_unexport(pp_buffer* buffer) {
  return guarded([&] { object(buffer).end_export(); });
}
