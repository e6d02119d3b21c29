#include "interop/foreign.hpp"

#include "support/sized.hpp"

namespace pp::runtime {
namespace {

bool is_complete(const pp_plugin_interop& table) {
  return table.memory_locate != nullptr && table.memory_import != nullptr &&
         table.queue_wait_stream != nullptr && table.queue_signal_stream != nullptr &&
         table.queue_stream != nullptr && table.device_context != nullptr;
}

}  // namespace

Foreign::Foreign(Device& device) : device_(device) {
  device.start();
  const auto extension = device.plugin().extension;
  if (const void* found = extension != nullptr ? extension(PP_EXTENSION_INTEROP) : nullptr) {
    table_ = read_sized(static_cast<const pp_plugin_interop*>(found), "table for sharing");
  }
  if (table_ ? !is_complete(*table_) : !device.in_place()) {
    fail(PP_ERROR_UNSUPPORTED, device.id(), ": its plugin cannot share memory or streams");
  }
}

Extent Foreign::locate(const pp_native_span& span) const {
  const Extent addresses = host_extent(span.memory, span.offset, span.size);
  if (is_host() || span.size == 0) {
    return addresses;
  }
  pp_foreign_place place{};
  device_.check(
      table_->memory_locate(device_.handle(), span.memory, span.offset, span.size, &place),
      "sharing memory");
  return {reinterpret_cast<uintptr_t>(place.allocation),
          {place.offset, place.offset + span.size},
          place.alignment};
}

pp_binding Foreign::import(const Extent& extent) const {
  const pp_foreign_place place{reinterpret_cast<void*>(extent.allocation), extent.bytes.begin,
                               extent.alignment};
  pp_binding binding{};
  device_.check(table_->memory_import(device_.handle(), &place, extent.bytes.size(), &binding),
                "importing memory");
  return binding;
}

void Foreign::wait(void* stream) const {
  if (is_host()) {
    check_no_stream(stream);
    return;
  }
  const Device::Batch batch(device_);
  device_.check_queue(table_->queue_wait_stream(batch.queue(), stream), "waiting for a stream");
}

void Foreign::signal(void* stream) const {
  if (is_host()) {
    check_no_stream(stream);
    device_.finish();
    return;
  }
  const Device::Batch batch(device_);
  device_.check_queue(table_->queue_signal_stream(batch.queue(), stream), "signalling a stream");
}

void* Foreign::stream() const {
  void* stream = nullptr;
  if (!is_host()) {
    const Device::Batch batch(device_);
    device_.check_queue(table_->queue_stream(batch.queue(), &stream), "sharing its stream");
    device_.queues().share_main();
  }
  return stream;
}

void* Foreign::driver_context() const {
  return is_host() ? nullptr : table_->device_context(device_.handle());
}

void Foreign::check_no_stream(const void* stream) const {
  require(stream == nullptr, device_.id(), " has no streams, so the stream must be NULL");
}

}  // namespace pp::runtime
