// An open adapter, with WebGPU's one queue. All who use an adapter at one time share it.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "driver.hpp"

namespace pp::webgpu {

constexpr WGPUBufferUsage kCopyable = WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;
constexpr WGPUBufferUsage kReadable = WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst;

class Gpu {
 public:
  explicit Gpu(const Adapter& adapter);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  const Adapter& adapter() const { return adapter_; }
  WGPUDevice device() const { return device_.get(); }
  WGPUQueue queue() const { return queue_.get(); }

  // Hold it to use the queue, a buffer or anything below. Compiling needs none.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(mutex_); }

  // Its size is rounded up to 16 bytes, and it starts as zeros.
  Owned<WGPUBuffer> create_buffer(uint64_t size,
                                  WGPUBufferUsage usage = WGPUBufferUsage_Storage | kCopyable);
  // Takes effect at the start of the next submission.
  void write(WGPUBuffer buffer, uint64_t offset, const void* data, size_t size);

  // `record` fills an encoder. Gives the number of the submission.
  template <typename Record>
  uint64_t submit(const Record& record) {
    const Owned<WGPUCommandEncoder> encoder(wgpuDeviceCreateCommandEncoder(device(), nullptr));
    record(encoder.get());
    return submit_encoder(encoder.get());
  }
  uint64_t submit_copy(WGPUBuffer to, uint64_t to_offset, WGPUBuffer from, uint64_t from_offset,
                       uint64_t size);

  uint64_t latest() const { return latest_; }
  void wait(uint64_t submission);
  bool has_finished(uint64_t submission);

  // Waits for `submission`, the last to write the kReadable buffer, and copies bytes out of it.
  void read(WGPUBuffer buffer, uint64_t submission, uint64_t offset, void* data, size_t size);

 private:
  uint64_t submit_encoder(WGPUCommandEncoder encoder);
  void check_alive() const;

  const Adapter& adapter_;
  std::recursive_mutex mutex_;
  std::atomic<bool> is_lost_ = false;
  uint64_t latest_ = 0;
  uint64_t finished_ = 0;
  // Each holds memory until it has run, so the host gets only so far ahead.
  std::array<uint64_t, 64> recent_{};
  size_t submissions_ = 0;
  Owned<WGPUDevice> device_;
  Owned<WGPUQueue> queue_;
};

std::shared_ptr<Gpu> open_gpu(const Adapter& adapter);

class Memory : public sdk::Memory {
 public:
  Memory(Gpu& gpu, uint64_t size) : Memory(gpu, gpu.create_buffer(size)) {}
  ~Memory() override;

  WGPUBuffer buffer() const { return buffer_.get(); }

 private:
  Memory(Gpu& gpu, Owned<WGPUBuffer> buffer)
      : sdk::Memory(buffer.get()), gpu_(gpu), buffer_(std::move(buffer)) {}

  Gpu& gpu_;
  Owned<WGPUBuffer> buffer_;
};

}  // namespace pp::webgpu
