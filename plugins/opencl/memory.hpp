#pragma once

#include <atomic>

#include "driver.hpp"

namespace pp::opencl {

class Memory final : public sdk::Memory {
 public:
  // `storage` is the host memory under the buffer, if that is ours to free.
  explicit Memory(Owned<cl_mem> buffer, std::unique_ptr<sdk::Memory> storage = nullptr)
      : sdk::Memory(buffer.get()), storage_(std::move(storage)), buffer_(std::move(buffer)) {}

  cl_mem buffer() const { return buffer_.get(); }
  // Unlike a cl_mem, never used again after the buffer is freed. Never 0.
  uint64_t serial() const { return serial_; }

 private:
  static inline std::atomic<uint64_t> next_serial_ = 1;

  std::unique_ptr<sdk::Memory> storage_;
  Owned<cl_mem> buffer_;
  uint64_t serial_ = next_serial_++;
};

}  // namespace pp::opencl
