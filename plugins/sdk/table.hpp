// What the main table and the tables of extensions share.
#pragma once

#include <cstring>
#include <map>
#include <mutex>
#include <perfport/sdk/backend.hpp>

struct pp_backend_device {
  std::unique_ptr<pp::sdk::Device> device;
  std::mutex mutex;
  std::map<void*, std::unique_ptr<pp::sdk::Memory>> pinned;
};

namespace pp::sdk {

// The caller's struct may be shorter or longer than ours.
template <typename T>
T full_size(const T* given) {
  T result{};
  if (given->struct_size >= sizeof result) {
    return *given;
  }
  std::memcpy(&result, given, given->struct_size);
  return result;
}

// Tells the core of the exception that is being handled.
pp_status report_exception() noexcept;

template <typename Body>
pp_status guarded(const Body& body) noexcept {
  try {
    body();
    return PP_OK;
  } catch (...) {
    return report_exception();
  }
}

inline Queue& object(pp_backend_queue* queue) {
  return *reinterpret_cast<Queue*>(queue);
}

inline Event& object(pp_backend_event* event) {
  return *reinterpret_cast<Event*>(event);
}

inline pp_dispatch checked(const pp_dispatch* given) {
  const pp_dispatch dispatch = full_size(given);
  if (dispatch.scalars_size > PP_MAX_SCALAR_BYTES) {
    throw Error(
        PP_ERROR_INVALID_ARGUMENT,
        "a dispatch has more than " + std::to_string(PP_MAX_SCALAR_BYTES) + " bytes of scalars");
  }
  return dispatch;
}

// Null if the backend does not have it.
const void* find_extension(const Backend& backend, std::string_view name);

}  // namespace pp::sdk
