// wgpu-native with owning handles and exceptions.
#pragma once

#include <wgpu.h>

#include <memory>
#include <perfport/sdk/backend.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pp::webgpu {

// A driver's static objects may be gone by the time the host's are, so at exit nothing is released.
void watch_for_exit();
bool is_exiting();

struct Release {
  void operator()(auto handle) const {
    if (!is_exiting()) {
      release(handle);
    }
  }

  static void release(WGPUBindGroup group) { wgpuBindGroupRelease(group); }
  static void release(WGPUBindGroupLayout layout) { wgpuBindGroupLayoutRelease(layout); }
  static void release(WGPUBuffer buffer) { wgpuBufferRelease(buffer); }
  static void release(WGPUCommandBuffer commands) { wgpuCommandBufferRelease(commands); }
  static void release(WGPUCommandEncoder encoder) { wgpuCommandEncoderRelease(encoder); }
  static void release(WGPUComputePassEncoder pass) { wgpuComputePassEncoderRelease(pass); }
  static void release(WGPUComputePipeline pipeline) { wgpuComputePipelineRelease(pipeline); }
  static void release(WGPUDevice device) { wgpuDeviceRelease(device); }
  static void release(WGPUPipelineLayout layout) { wgpuPipelineLayoutRelease(layout); }
  static void release(WGPUQuerySet queries) { wgpuQuerySetRelease(queries); }
  static void release(WGPUQueue queue) { wgpuQueueRelease(queue); }
  static void release(WGPUShaderModule module) { wgpuShaderModuleRelease(module); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

inline WGPUStringView view_of(std::string_view text) {
  return {text.data(), text.size()};
}

std::string text_of(WGPUStringView view);

// A device's callback for errors, without which wgpu aborts. It runs inside the call that failed.
void note_error(const WGPUDevice* device, WGPUErrorType type, WGPUStringView message, void*, void*);

// Throws the first error of this thread since the last check, with `status` unless memory ran out.
void check(pp_status status, const std::string& action);

template <typename Handle>
Owned<Handle> checked(Handle handle, const char* action, pp_status status = PP_ERROR_INTERNAL) {
  Owned<Handle> owned(handle);
  check(status, action);
  return owned;
}

struct Adapter {
  WGPUAdapter handle;
  std::string name;
  std::string driver;
  WGPUAdapterType type;
  uint32_t vendor;
  uint32_t model;
  WGPULimits limits;

  std::string target() const { return name + '/' + driver; }
  bool has(uint32_t feature) const;
  bool has_fp64() const;
  // Anything else may be lavapipe, whose loops need watching.
  bool is_hardware() const;
  uint64_t max_allocation() const;
  uint32_t max_bindings() const;
};

// They last as long as the process. Throws if there are none.
const std::vector<Adapter>& list_adapters();

// Of a dispatch, whatever the device allows.
constexpr uint32_t kMaxBindings = 64;

}  // namespace pp::webgpu
