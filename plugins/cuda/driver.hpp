// The CUDA driver API, opened at run time so that the plugin loads on a machine without it.
#pragma once

#include <cuda.h>

#include <perfport/sdk/backend.hpp>

#include "library.hpp"

namespace pp::cuda {

Library open_driver_library();

// A version as people write it: 12040 is "12.4".
std::string format_version(int number);

// Each name is the oldest version of a function that has today's signature, all in CUDA 11.4.
// Without its suffix, a name gives a function with 32-bit sizes or other semantics.
struct Driver {
  Library library = open_driver_library();

  decltype(&cuInit) init = library.required("cuInit");
  decltype(&cuDriverGetVersion) driver_version = library.required("cuDriverGetVersion");
  decltype(&cuGetErrorName) error_name = library.required("cuGetErrorName");
  decltype(&cuGetErrorString) error_text = library.required("cuGetErrorString");
  decltype(&cuDeviceGetCount) device_count = library.required("cuDeviceGetCount");
  decltype(&cuDeviceGet) device_get = library.required("cuDeviceGet");
  decltype(&cuDeviceGetName) device_name = library.required("cuDeviceGetName");
  decltype(&cuDeviceGetUuid) device_uuid = library.required("cuDeviceGetUuid_v2");
  decltype(&cuDeviceTotalMem) device_memory = library.required("cuDeviceTotalMem_v2");
  decltype(&cuDeviceGetAttribute) device_attribute = library.required("cuDeviceGetAttribute");
  decltype(&cuDevicePrimaryCtxRetain) context_retain = library.required("cuDevicePrimaryCtxRetain");
  decltype(&cuDevicePrimaryCtxRelease) context_release =
      library.required("cuDevicePrimaryCtxRelease_v2");
  decltype(&cuCtxGetCurrent) context_current = library.required("cuCtxGetCurrent");
  decltype(&cuCtxPushCurrent) context_push = library.required("cuCtxPushCurrent_v2");
  decltype(&cuCtxPopCurrent) context_pop = library.required("cuCtxPopCurrent_v2");
  decltype(&cuMemAlloc) memory_allocate = library.required("cuMemAlloc_v2");
  decltype(&cuMemFree) memory_free = library.required("cuMemFree_v2");
  decltype(&cuPointerGetAttributes) pointer_attributes = library.required("cuPointerGetAttributes");
  decltype(&cuMemHostAlloc) pinned_allocate = library.required("cuMemHostAlloc");
  decltype(&cuMemFreeHost) pinned_free = library.required("cuMemFreeHost");
  decltype(&cuMemcpyAsync) copy = library.required("cuMemcpyAsync");
  decltype(&cuMemcpyHtoDAsync) copy_to_device = library.required("cuMemcpyHtoDAsync_v2");
  decltype(&cuMemcpyDtoHAsync) copy_to_host = library.required("cuMemcpyDtoHAsync_v2");
  decltype(&cuMemcpy2DAsync) copy_rows = library.required("cuMemcpy2DAsync_v2");
  decltype(&cuMemsetD8Async) fill = library.required("cuMemsetD8Async");
  decltype(&cuStreamCreate) stream_create = library.required("cuStreamCreate");
  decltype(&cuStreamDestroy) stream_destroy = library.required("cuStreamDestroy_v2");
  decltype(&cuStreamSynchronize) stream_finish = library.required("cuStreamSynchronize");
  decltype(&cuStreamWaitEvent) stream_wait = library.required("cuStreamWaitEvent");
  decltype(&cuStreamGetCtx) stream_context = library.required("cuStreamGetCtx");
  decltype(&cuStreamIsCapturing) stream_capture = library.required("cuStreamIsCapturing");
  decltype(&cuEventCreate) event_create = library.required("cuEventCreate");
  decltype(&cuEventDestroy) event_destroy = library.required("cuEventDestroy_v2");
  decltype(&cuEventRecord) event_record = library.required("cuEventRecord");
  decltype(&cuEventSynchronize) event_wait = library.required("cuEventSynchronize");
  decltype(&cuEventQuery) event_query = library.required("cuEventQuery");
  decltype(&cuEventElapsedTime) event_milliseconds = library.required("cuEventElapsedTime");
  decltype(&cuModuleLoadData) module_load = library.required("cuModuleLoadData");
  decltype(&cuModuleUnload) module_unload = library.required("cuModuleUnload");
  decltype(&cuModuleGetFunction) module_function = library.required("cuModuleGetFunction");
  decltype(&cuModuleGetGlobal) module_global = library.required("cuModuleGetGlobal_v2");
  decltype(&cuFuncSetAttribute) set_function_attribute = library.required("cuFuncSetAttribute");
  decltype(&cuLaunchKernel) launch = library.required("cuLaunchKernel");
  decltype(&cuFuncGetAttribute) function_attribute = library.required("cuFuncGetAttribute");
  decltype(&cuOccupancyMaxActiveBlocksPerMultiprocessor) resident_groups =
      library.required("cuOccupancyMaxActiveBlocksPerMultiprocessor");
  decltype(&cuGraphCreate) graph_create = library.required("cuGraphCreate");
  decltype(&cuGraphDestroy) graph_destroy = library.required("cuGraphDestroy");
  decltype(&cuGraphInstantiateWithFlags) graph_instantiate =
      library.required("cuGraphInstantiateWithFlags");
  decltype(&cuGraphExecDestroy) instance_destroy = library.required("cuGraphExecDestroy");
  decltype(&cuGraphLaunch) instance_launch = library.required("cuGraphLaunch");
  // These two read the fields that CUDA_KERNEL_NODE_PARAMS had before CUDA 12 added to its end.
  decltype(&cuGraphAddKernelNode) graph_add_kernel = library.required("cuGraphAddKernelNode");
  decltype(&cuGraphExecKernelNodeSetParams) instance_update =
      library.required("cuGraphExecKernelNodeSetParams");
  decltype(&cuCtxEnablePeerAccess) enable_peer = library.optional("cuCtxEnablePeerAccess");
  // Since CUDA 12.4.
  CUresult (*parameter_info)(CUfunction, size_t index, size_t* offset,
                             size_t* size) = library.optional("cuFuncGetParamInfo");

  [[noreturn]] void fail(CUresult result, const std::string& action) const;

  void check(CUresult result, const char* action) const {
    if (result != CUDA_SUCCESS) {
      fail(result, action);
    }
  }

  int attribute(CUdevice device, CUdevice_attribute name) const;
  // The newest CUDA release that it supports, such as "13.0".
  std::string version() const;
};

// Loads and starts the driver on the first call.
const Driver& driver();

// A device's primary context: the one that the CUDA runtime and its libraries use too.
class Context {
 public:
  explicit Context(int ordinal);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  const Driver& api() const { return api_; }
  int ordinal() const { return ordinal_; }
  CUdevice device() const { return device_; }
  CUcontext handle() const { return handle_; }

  // Makes the context current on this thread, and restores the caller's at the end of the scope.
  // If the driver has shut down, the call made inside the scope reports that.
  class Scope {
   public:
    explicit Scope(const Context& context) noexcept : api_(context.api_) {
      CUcontext current = nullptr;
      api_.context_current(&current);
      pushed_ = current != context.handle_ && api_.context_push(context.handle_) == CUDA_SUCCESS;
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    ~Scope() {
      if (pushed_) {
        CUcontext ours = nullptr;
        api_.context_pop(&ours);
      }
    }

   private:
    const Driver& api_;
    bool pushed_;
  };

 private:
  const Driver& api_ = driver();
  const int ordinal_;
  CUdevice device_ = 0;
  CUcontext handle_ = nullptr;
};

inline CUdeviceptr device_pointer(const void* address) {
  return reinterpret_cast<CUdeviceptr>(address);
}

}  // namespace pp::cuda
