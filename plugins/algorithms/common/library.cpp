#include "common/library.hpp"

#include <array>
#include <cstdio>

namespace pp::vendor {
namespace {

template <typename Body>
const char* reason_of(const Body& body) noexcept {
  // Not a string, since a call may come after the thread's destructors.
  thread_local std::array<char, 512> reason;
  try {
    body();
    return nullptr;
  } catch (const std::exception& error) {
    std::snprintf(reason.data(), reason.size(), "%s", error.what());
    return reason.data();
  }
}

Library& library_of(void* state) {
  return *static_cast<Library*>(state);
}

const char* open(const pp_device_info* device, void* driver_context, void** state) {
  return reason_of([&] { *state = open_library(*device, driver_context).release(); });
}

void close(void* state) {
  delete &library_of(state);
}

const char* plan(void* state, const pp_problem* problem, std::uint64_t* scratch_bytes) {
  return reason_of([&] { *scratch_bytes = library_of(state).plan(*problem); });
}

const char* run(void* state, const pp_problem* problem, void* stream,
                const pp_native_binding* arrays, std::uint64_t scratch_bytes) {
  return reason_of([&] { library_of(state).run({*problem, stream, arrays, scratch_bytes}); });
}

std::int32_t is_default(void* state, const pp_problem* problem) {
  bool answer = false;
  reason_of([&] { answer = library_of(state).is_default(*problem); });
  return answer ? 1 : 0;
}

constexpr pp_vendor_library kTable = {
    sizeof(pp_vendor_library), PP_ABI_MAJOR, open, close, plan, run, is_default};

}  // namespace
}  // namespace pp::vendor

const pp_vendor_library* pp_vendor_library_entry() {
  return &pp::vendor::kTable;
}
