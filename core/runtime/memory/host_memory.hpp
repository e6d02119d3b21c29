#pragma once

#include <cstddef>
#include <cstdint>

namespace pp::runtime {

constexpr uint64_t kAlignment = 256;

// Zeroed memory, aligned to kAlignment. A large block takes up no pages until they are written.
class HostMemory {
 public:
  HostMemory() = default;
  // Most of a sparse one is never written, so it may be larger than the machine's memory.
  explicit HostMemory(uint64_t size, bool is_sparse = false);
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;
  ~HostMemory();

  std::byte* data() const { return data_; }

 private:
  std::byte* data_ = nullptr;
  void* block_ = nullptr;
  size_t mapped_size_ = 0;  // 0 for a block from the heap
};

}  // namespace pp::runtime
