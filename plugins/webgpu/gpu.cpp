// wgpu-native aborts on any error in submitting or polling, so whatever can be is checked first.
#include "gpu.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

namespace pp::webgpu {
namespace {

std::vector<WGPUFeatureName> wanted_features(const Adapter& adapter) {
  std::vector<WGPUFeatureName> features;
  for (const uint32_t feature :
       std::initializer_list<uint32_t>{WGPUFeatureName_TimestampQuery, WGPUNativeFeature_ShaderF64,
                                       WGPUNativeFeature_ShaderInt64}) {
    if (adapter.has(feature)) {
      features.push_back(static_cast<WGPUFeatureName>(feature));
    }
  }
  return features;
}

}  // namespace

Gpu::Gpu(const Adapter& adapter) : adapter_(adapter) {
  const std::vector<WGPUFeatureName> features = wanted_features(adapter);
  const auto lose = [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView, void* is_lost,
                       void*) { *static_cast<std::atomic<bool>*>(is_lost) = true; };
  const WGPUDeviceDescriptor descriptor{
      .requiredFeatureCount = features.size(),
      .requiredFeatures = features.data(),
      .requiredLimits = &adapter.limits,
      .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                 .callback = lose,
                                 .userdata1 = &is_lost_},
      .uncapturedErrorCallbackInfo = {.callback = note_error}};
  std::string refusal;
  // wgpu answers before it returns.
  const auto take = [](WGPURequestDeviceStatus, WGPUDevice made, WGPUStringView message,
                       void* owner, void* text) {
    static_cast<Owned<WGPUDevice>*>(owner)->reset(made);
    *static_cast<std::string*>(text) = text_of(message);
  };
  wgpuAdapterRequestDevice(adapter.handle, &descriptor,
                           {nullptr, WGPUCallbackMode_AllowSpontaneous, take, &device_, &refusal});
  if (!device_) {
    throw sdk::Error(PP_ERROR_DEVICE, "cannot open " + adapter.name + ": " + refusal);
  }
  queue_.reset(wgpuDeviceGetQueue(device()));
  watch_for_exit();
}

Gpu::~Gpu() {
  if (is_lost_ || is_exiting()) {
    // Releasing a device polls it.
    std::ignore = queue_.release();
    std::ignore = device_.release();
  } else {
    wgpuDevicePoll(device(), 1, nullptr);
  }
}

void Gpu::check_alive() const {
  if (is_lost_) {
    throw sdk::Error(PP_ERROR_DEVICE, "wgpu has lost " + adapter_.name);
  }
}

Owned<WGPUBuffer> Gpu::create_buffer(uint64_t size, WGPUBufferUsage usage) {
  if (size > adapter_.max_allocation()) {
    throw sdk::Error(PP_ERROR_OUT_OF_MEMORY, "a binding holds at most " +
                                                 std::to_string(adapter_.max_allocation()) +
                                                 " bytes, not " + std::to_string(size));
  }
  const WGPUBufferDescriptor descriptor{.usage = usage, .size = (size + 15) / 16 * 16};
  auto buffer = checked(wgpuDeviceCreateBuffer(device(), &descriptor), "creating a buffer",
                        PP_ERROR_OUT_OF_MEMORY);
  check_alive();
  return buffer;
}

void Gpu::write(WGPUBuffer buffer, uint64_t offset, const void* data, size_t size) {
  wgpuQueueWriteBuffer(queue(), buffer, offset, data, size);
  check(PP_ERROR_INVALID_ARGUMENT, "writing a buffer");
}

uint64_t Gpu::submit_encoder(WGPUCommandEncoder encoder) {
  const auto commands = checked(wgpuCommandEncoderFinish(encoder, nullptr), "recording commands",
                                PP_ERROR_INVALID_ARGUMENT);
  uint64_t& oldest = recent_[submissions_++ % recent_.size()];
  wait(oldest);
  WGPUCommandBuffer handle = commands.get();
  oldest = latest_ = wgpuQueueSubmitForIndex(queue(), 1, &handle);
  // Callbacks run inside submitting and polling, so under the lock.
  const auto finish = [](WGPUQueueWorkDoneStatus, void* finished, void* submission) {
    uint64_t& known = *static_cast<uint64_t*>(finished);
    known = std::max<uint64_t>(known, reinterpret_cast<uintptr_t>(submission));
  };
  wgpuQueueOnSubmittedWorkDone(queue(), {nullptr, WGPUCallbackMode_AllowSpontaneous, finish,
                                         &finished_, reinterpret_cast<void*>(latest_)});
  return latest_;
}

uint64_t Gpu::submit_copy(WGPUBuffer to, uint64_t to_offset, WGPUBuffer from, uint64_t from_offset,
                          uint64_t size) {
  return submit([&](WGPUCommandEncoder encoder) {
    wgpuCommandEncoderCopyBufferToBuffer(encoder, from, from_offset, to, to_offset, size);
  });
}

// wgpuInstanceWaitAny is the standard way, but wgpu-native aborts in it.
void Gpu::wait(uint64_t submission) {
  check_alive();
  while (finished_ < submission) {
    wgpuDevicePoll(device(), 1, &submission);
    check_alive();
  }
}

bool Gpu::has_finished(uint64_t submission) {
  check_alive();
  if (finished_ < submission) {
    wgpuDevicePoll(device(), 0, nullptr);
  }
  return finished_ >= submission;
}

void Gpu::read(WGPUBuffer buffer, uint64_t submission, uint64_t offset, void* data, size_t size) {
  wait(submission);
  const size_t mapped = (offset + size + 3) / 4 * 4;
  // It outlives this call if the device is lost before the answer.
  auto* const answer = new std::shared_ptr(std::make_shared<WGPUMapAsyncStatus>());
  const std::shared_ptr<WGPUMapAsyncStatus> status = *answer;
  const auto take = [](WGPUMapAsyncStatus given, WGPUStringView, void* place, void*) {
    const std::unique_ptr<std::shared_ptr<WGPUMapAsyncStatus>> owner(
        static_cast<std::shared_ptr<WGPUMapAsyncStatus>*>(place));
    **owner = given;
  };
  wgpuBufferMapAsync(buffer, WGPUMapMode_Read, 0, mapped,
                     {nullptr, WGPUCallbackMode_AllowSpontaneous, take, answer});
  check(PP_ERROR_DEVICE, "mapping a buffer");
  while (*status == WGPUMapAsyncStatus{}) {
    check_alive();
    wgpuDevicePoll(device(), 0, nullptr);
  }
  if (*status != WGPUMapAsyncStatus_Success) {
    throw sdk::Error(PP_ERROR_DEVICE, "wgpu cannot map a buffer");
  }
  std::memcpy(data,
              static_cast<const char*>(wgpuBufferGetConstMappedRange(buffer, 0, mapped)) + offset,
              size);
  wgpuBufferUnmap(buffer);
}

std::shared_ptr<Gpu> open_gpu(const Adapter& adapter) {
  static std::mutex mutex;
  static auto& known = *new std::map<const Adapter*, std::weak_ptr<Gpu>>;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Gpu> gpu = known[&adapter].lock();
  if (!gpu) {
    known[&adapter] = gpu = std::make_shared<Gpu>(adapter);
  }
  return gpu;
}

// A graph may still name the buffer, and must not keep its memory.
Memory::~Memory() {
  const auto lock = gpu_.lock();
  if (!is_exiting()) {
    wgpuBufferDestroy(buffer());
  }
}

}  // namespace pp::webgpu
