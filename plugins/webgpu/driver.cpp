#include "driver.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdarg>
#include <cstdlib>
#include <optional>
#include <perfport/sdk/host.hpp>
#include <utility>

namespace pp::webgpu {
namespace {

struct Failure {
  WGPUErrorType type;
  std::string message;
};

thread_local std::optional<Failure> first_failure;
std::atomic<bool> has_exit_begun;

// Mesa's layer for choosing a device tries to reach a Wayland display, and with no XDG_RUNTIME_DIR
// the client library prints a complaint. Setting the variable would race with the host's threads.
void quieten_wayland() {
  using Handler = void (*)(const char*, va_list);
  if (sdk::environment_variable("XDG_RUNTIME_DIR").starts_with('/')) {
    return;
  }
  if (void* library = dlopen("libwayland-client.so.0", RTLD_NOW)) {
    if (void* set = dlsym(library, "wl_log_set_handler_client")) {
      reinterpret_cast<void (*)(Handler)>(set)([](const char*, va_list) {});
    }
  }
}

Adapter describe(WGPUAdapter handle) {
  WGPUAdapterInfo info{};
  wgpuAdapterGetInfo(handle, &info);
  Adapter adapter{.handle = handle,
                  .name = text_of(info.device),
                  .driver = text_of(info.vendor) + ' ' + text_of(info.description),
                  .type = info.adapterType,
                  .vendor = info.vendorID,
                  .model = info.deviceID};
  wgpuAdapterInfoFreeMembers(info);
  wgpuAdapterGetLimits(handle, &adapter.limits);
  return adapter;
}

std::vector<Adapter> find_adapters() {
  quieten_wayland();
  // Only Vulkan says which card an adapter is, and OpenGL would list each one again.
  const WGPUInstanceExtras extras{
      .chain = {.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras)},
      .backends = WGPUInstanceBackend_Vulkan,
      .flags = WGPUInstanceFlag_DiscardHalLabels};
  const WGPUInstanceDescriptor descriptor{.nextInChain = &extras.chain};
  static WGPUInstance instance = wgpuCreateInstance(&descriptor);
  const WGPUInstanceEnumerateAdapterOptions options{.backends = WGPUInstanceBackend_Vulkan};
  std::vector<WGPUAdapter> handles(wgpuInstanceEnumerateAdapters(instance, &options, nullptr));
  if (handles.empty()) {
    throw sdk::Error(PP_ERROR_NO_DEVICE, "wgpu found no Vulkan device",
                     "install libvulkan1 and your GPU's Vulkan driver, such as "
                     "mesa-vulkan-drivers; VK_DRIVER_FILES can name a driver's manifest");
  }
  handles.resize(wgpuInstanceEnumerateAdapters(instance, &options, handles.data()));
  std::vector<Adapter> adapters;
  std::ranges::transform(handles, std::back_inserter(adapters), describe);
  return adapters;
}

}  // namespace

void watch_for_exit() {
  [[maybe_unused]] static const int once = std::atexit([] { has_exit_begun = true; });
}

bool is_exiting() {
  return has_exit_begun;
}

std::string text_of(WGPUStringView view) {
  if (view.data == nullptr) {
    return "";
  }
  return view.length == WGPU_STRLEN ? view.data : std::string(view.data, view.length);
}

void note_error(const WGPUDevice*, WGPUErrorType type, WGPUStringView message, void*, void*) {
  if (!first_failure) {
    first_failure = {type, text_of(message)};
  }
}

void check(pp_status status, const std::string& action) {
  if (const std::optional<Failure> failure = std::exchange(first_failure, std::nullopt)) {
    throw sdk::Error(failure->type == WGPUErrorType_OutOfMemory ? PP_ERROR_OUT_OF_MEMORY : status,
                     action + ": " + failure->message);
  }
}

bool Adapter::has(uint32_t feature) const {
  return wgpuAdapterHasFeature(handle, static_cast<WGPUFeatureName>(feature)) != 0;
}

// Only a 64-bit integer can carry a double's bits to and from words of memory.
bool Adapter::has_fp64() const {
  return has(WGPUNativeFeature_ShaderF64) && has(WGPUNativeFeature_ShaderInt64);
}

bool Adapter::is_hardware() const {
  return type == WGPUAdapterType_DiscreteGPU || type == WGPUAdapterType_IntegratedGPU;
}

uint64_t Adapter::max_allocation() const {
  constexpr uint64_t kAddressable = uint64_t{1} << 31;
  return std::min({limits.maxStorageBufferBindingSize, limits.maxBufferSize, kAddressable}) / 16 *
         16;
}

// One is kept for watching loops.
uint32_t Adapter::max_bindings() const {
  return std::min(limits.maxStorageBuffersPerShaderStage - (is_hardware() ? 0 : 1), kMaxBindings);
}

const std::vector<Adapter>& list_adapters() {
  // Never destroyed, since the core waits for its devices at exit.
  static const auto* const adapters = new std::vector(find_adapters());
  return *adapters;
}

}  // namespace pp::webgpu
