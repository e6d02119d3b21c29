#include "event.hpp"

#include <chrono>

namespace pp::webgpu {

Event::Event(Gpu& gpu, bool is_timed) : gpu_(gpu), is_timed_(is_timed) {
  if (is_timed && gpu.adapter().has(WGPUFeatureName_TimestampQuery)) {
    const auto lock = gpu_.lock();
    const WGPUQuerySetDescriptor descriptor{.type = WGPUQueryType_Timestamp, .count = 1};
    query_ = checked(wgpuDeviceCreateQuerySet(gpu.device(), &descriptor), "creating a timer");
    resolved_ = gpu.create_buffer(sizeof(uint64_t), WGPUBufferUsage_QueryResolve | kCopyable);
    readable_ = gpu.create_buffer(sizeof(uint64_t), kReadable);
  }
}

void Event::record() {
  const auto lock = gpu_.lock();
  ticks_.reset();
  if (query_) {
    gpu_.submit([&](WGPUCommandEncoder encoder) {
      const WGPUComputePassTimestampWrites writes{query_.get(), WGPU_QUERY_SET_INDEX_UNDEFINED, 0};
      const WGPUComputePassDescriptor descriptor{.timestampWrites = &writes};
      const Owned<WGPUComputePassEncoder> pass(
          wgpuCommandEncoderBeginComputePass(encoder, &descriptor));
      wgpuComputePassEncoderEnd(pass.get());
      wgpuCommandEncoderResolveQuerySet(encoder, query_.get(), 0, 1, resolved_.get(), 0);
      wgpuCommandEncoderCopyBufferToBuffer(encoder, resolved_.get(), 0, readable_.get(), 0,
                                           sizeof(uint64_t));
    });
  } else if (is_timed_) {
    gpu_.wait(gpu_.latest());
    ticks_ = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }
  submission_ = gpu_.latest();
}

void Event::wait() {
  const auto lock = gpu_.lock();
  gpu_.wait(submission_);
}

bool Event::reached() {
  const auto lock = gpu_.lock();
  return gpu_.has_finished(submission_);
}

double Event::seconds_since(sdk::Event& start) {
  const auto lock = gpu_.lock();
  const double nanoseconds = query_ ? wgpuQueueGetTimestampPeriod(gpu_.queue()) : 1;
  const auto elapsed = static_cast<int64_t>(ticks() - static_cast<Event&>(start).ticks());
  return 1e-9 * nanoseconds * static_cast<double>(elapsed);
}

uint64_t Event::ticks() {
  if (!ticks_ && query_) {
    gpu_.read(readable_.get(), submission_, 0, &ticks_.emplace(), sizeof(uint64_t));
  }
  return ticks_.value_or(0);
}

}  // namespace pp::webgpu
