// The HIP runtime, opened at run time so that one plugin serves every release of ROCm, or none.
#pragma once

#include <hip/hip_runtime_api.h>

#include <perfport/sdk/backend.hpp>

#include "library.hpp"

namespace pp::hip {

// What the symbol hipGetDeviceProperties fills in every release: ROCm 5's hipDeviceProp_t. Later
// headers give both names to something else.
struct Properties {
  char name[256];
  size_t memory_bytes;
  size_t shared_bytes;
  int registers;
  int wavefront;
  int max_group_size;
  int max_extents[6];
  int kilohertz;
  int memory_and_version[6];
  int compute_units;
  int cache_bytes;
  int lanes_per_unit;
  int modes[4];
  int pci_domain;
  int pci_bus;
  int pci_device;
  int board[5];
  char target[256];
  char rest[1024];  // more than any release writes
};

// Only functions, flags and error numbers that ROCm 5 and 6 have in common.
struct Driver {
  Library library = Library::runtime();

  decltype(&hipInit) init = library["hipInit"];
  decltype(&hipRuntimeGetVersion) runtime_version = library["hipRuntimeGetVersion"];
  decltype(&hipGetErrorName) error_name = library["hipGetErrorName"];
  decltype(&hipGetLastError) take_error = library["hipGetLastError"];
  decltype(&hipGetDeviceCount) device_count = library["hipGetDeviceCount"];
  hipError_t (*device_properties)(Properties*, int) = library["hipGetDeviceProperties"];
  decltype(&hipGetDevice) current_device = library["hipGetDevice"];
  decltype(&hipSetDevice) select_device = library["hipSetDevice"];
  decltype(&hipMalloc) memory_allocate = library["hipMalloc"];
  decltype(&hipFree) memory_free = library["hipFree"];
  decltype(&hipHostMalloc) pinned_allocate = library["hipHostMalloc"];
  decltype(&hipHostFree) pinned_free = library["hipHostFree"];
  decltype(&hipMemGetAddressRange) address_range = library["hipMemGetAddressRange"];
  decltype(&hipPointerGetAttribute) pointer_attribute = library["hipPointerGetAttribute"];
  decltype(&hipMemcpyAsync) copy = library["hipMemcpyAsync"];
  decltype(&hipMemcpy2DAsync) copy_rows = library["hipMemcpy2DAsync"];
  decltype(&hipMemsetAsync) fill = library["hipMemsetAsync"];
  decltype(&hipStreamCreateWithFlags) stream_create = library["hipStreamCreateWithFlags"];
  decltype(&hipStreamDestroy) stream_destroy = library["hipStreamDestroy"];
  decltype(&hipStreamSynchronize) stream_finish = library["hipStreamSynchronize"];
  decltype(&hipStreamWaitEvent) stream_wait = library["hipStreamWaitEvent"];
  decltype(&hipStreamIsCapturing) stream_capture = library["hipStreamIsCapturing"];
  decltype(&hipGetStreamDeviceId) stream_device = library["hipGetStreamDeviceId"];
  decltype(&hipEventCreateWithFlags) event_create = library["hipEventCreateWithFlags"];
  decltype(&hipEventDestroy) event_destroy = library["hipEventDestroy"];
  decltype(&hipEventRecord) event_record = library["hipEventRecord"];
  decltype(&hipEventSynchronize) event_wait = library["hipEventSynchronize"];
  decltype(&hipEventQuery) event_query = library["hipEventQuery"];
  decltype(&hipEventElapsedTime) event_milliseconds = library["hipEventElapsedTime"];
  decltype(&hipModuleLoadData) module_load = library["hipModuleLoadData"];
  decltype(&hipModuleUnload) module_unload = library["hipModuleUnload"];
  decltype(&hipModuleGetFunction) module_function = library["hipModuleGetFunction"];
  decltype(&hipFuncGetAttribute) function_attribute = library["hipFuncGetAttribute"];
  decltype(&hipModuleOccupancyMaxActiveBlocksPerMultiprocessor) resident_groups =
      library["hipModuleOccupancyMaxActiveBlocksPerMultiprocessor"];
  decltype(&hipModuleLaunchKernel) launch = library["hipModuleLaunchKernel"];

  [[noreturn]] void fail(hipError_t result, const std::string& action) const;

  void check(hipError_t result, const char* action) const {
    if (result != hipSuccess) {
      fail(result, action);
    }
  }

  // For clean-up, which has nobody to tell. The program must not take the error for its own.
  void ignore(hipError_t result) const {
    if (result != hipSuccess) {
      static_cast<void>(take_error());
    }
  }
};

// Loads and starts the runtime on the first call. It has at least one device.
const Driver& driver();

// One device. HIP has no contexts: each thread has a current device instead.
class Context {
 public:
  explicit Context(int ordinal) : ordinal_(ordinal) {}

  const Driver& api() const { return api_; }
  int ordinal() const { return ordinal_; }

  // Makes the device current on this thread, and restores the caller's at the end of the scope.
  class Scope {
   public:
    explicit Scope(const Context& context) noexcept : context_(context) {
      context.api_.ignore(context.api_.current_device(&callers_));
      select(context.ordinal_);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { select(callers_); }

   private:
    void select(int ordinal) const {
      if (callers_ != context_.ordinal_) {
        context_.api_.ignore(context_.api_.select_device(ordinal));
      }
    }

    const Context& context_;
    int callers_ = 0;
  };

  // Calls a function of the runtime with the device current.
  template <typename Function, typename... Arguments>
  void call(const char* action, Function Driver::*function, Arguments... arguments) const {
    const Scope scope(*this);
    api_.check((api_.*function)(arguments...), action);
  }

  // The same for a destructor.
  template <typename Function, typename Handle>
  void release(Function Driver::*function, Handle handle) const {
    const Scope scope(*this);
    api_.ignore((api_.*function)(handle));
  }

 private:
  const Driver& api_ = driver();
  int ordinal_;
};

}  // namespace pp::hip
