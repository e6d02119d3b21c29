// The core's handles and status codes, as C++.
#pragma once

#include <perfport/core.h>
#include <perfport/split.h>

#include <memory>
#include <vector>

#include "support/error.hpp"

namespace pp::compiler {

inline void check(pp_status status) {
  if (status != PP_OK) {
    throw Error(status, pp_last_error());
  }
}

// Runs `body`, and turns what it throws into a status and a message.
template <typename Body>
pp_status guarded(const Body& body) noexcept {
  try {
    body();
    return PP_OK;
  } catch (const Error& error) {
    return pp_fail(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return pp_fail(PP_ERROR_OUT_OF_MEMORY, "the compiler ran out of host memory");
  } catch (const std::exception& error) {
    return pp_fail(PP_ERROR_INTERNAL, error.what());
  }
}

template <auto kRelease>
struct Releaser {
  void operator()(auto* handle) const { kRelease(handle); }
};

using ContextHandle = std::unique_ptr<pp_context, Releaser<pp_context_release>>;
using BufferHandle = std::unique_ptr<pp_buffer, Releaser<pp_buffer_release>>;
using ProgramHandle = std::unique_ptr<pp_program, Releaser<pp_program_release>>;
using KernelHandle = std::unique_ptr<pp_kernel, Releaser<pp_kernel_release>>;

inline pp_device_info describe_device(const pp_device* device) {
  pp_device_info info = PP_INIT(pp_device_info);
  check(pp_device_get_info(device, &info));
  return info;
}

// As pp_context_find_devices.
inline std::vector<pp_device*> find_devices(pp_context* context, const char* name) {
  size_t count = 0;
  check(pp_context_find_devices(context, name, nullptr, 0, &count));
  std::vector<pp_device*> devices(count);
  check(pp_context_find_devices(context, name, devices.data(), count, &count));
  return devices;
}

inline std::vector<pp_device*> list_devices(pp_context* context) {
  size_t count = 0;
  check(pp_context_count_devices(context, &count));
  std::vector<pp_device*> devices(count);
  for (size_t i = 0; i < count; i++) {
    check(pp_context_get_device(context, i, &devices[i]));
  }
  return devices;
}

}  // namespace pp::compiler
