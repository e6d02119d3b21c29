// The application's memory and streams, through a device's plugin.
#pragma once

#include <perfport/interop.h>
#include <perfport/plugin_interop.h>

#include <optional>

#include "device/device.hpp"
#include "memory/loans.hpp"

namespace pp::runtime {

class Foreign {
 public:
  // Starts the device. Fails if its plugin can share nothing.
  explicit Foreign(Device& device);

  // Whether the device's memory is host pointers, and it has no streams.
  bool is_host() const { return !table_; }

  Extent locate(const pp_native_span& span) const;
  pp_binding import(const Extent& extent) const;  // unless is_host()

  void wait(void* stream) const;
  void signal(void* stream) const;
  void* stream() const;
  void* driver_context() const;

 private:
  void check_no_stream(const void* stream) const;

  Device& device_;
  std::optional<pp_plugin_interop> table_;
};

}  // namespace pp::runtime
