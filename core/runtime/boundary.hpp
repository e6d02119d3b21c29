// What every entry point of the C API does: checks handles, and turns exceptions into status codes.
#pragma once

#include <new>

#include "kernel/kernel.hpp"
#include "memory/buffer.hpp"
#include "support/process.hpp"
#include "support/sized.hpp"

namespace pp::runtime {

template <typename Body>
pp_status guarded(const Body& body) noexcept {
  if (forked_after_start()) {
    return set_last_error(PP_ERROR_UNSUPPORTED,
                          "this process was forked after a device had started, and drivers do not "
                          "survive a fork; fork before the first launch, or spawn a new process");
  }
  try {
    body();
    return PP_OK;
  } catch (const Error& error) {
    return set_last_error(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return set_last_error(PP_ERROR_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return set_last_error(PP_ERROR_INTERNAL, error.what());
  } catch (...) {
    return set_last_error(PP_ERROR_INTERNAL, "a callback or a plugin threw an exception");
  }
}

template <typename T>
T& given(T* pointer, const char* name) {
  require(pointer != nullptr, "the ", name, " is NULL");
  return *pointer;
}

template <typename T>
T& output(T* pointer) {
  return given(pointer, "pointer for the result");
}

inline Context& object(pp_context* handle) {
  return static_cast<Context&>(given(handle, "context"));
}
inline Device& object(pp_device* handle) {
  return static_cast<Device&>(given(handle, "device"));
}
inline Buffer& object(pp_buffer* handle) {
  return static_cast<Buffer&>(given(handle, "view's buffer"));
}
inline Kernel& object(pp_kernel* handle) {
  return static_cast<Kernel&>(given(handle, "kernel"));
}

}  // namespace pp::runtime
