#include "memory/host_memory.hpp"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <new>
#include <system_error>

#include "support/error.hpp"

namespace pp::runtime {
namespace {

constexpr uint64_t kMappedBytes = uint64_t{128} << 10;  // where a system call beats a memset
constexpr uint64_t kHugePagedBytes = uint64_t{4} << 20;
constexpr size_t kPageBytes = 4096;
constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr size_t kColours = 64;

// The kernel would promise more, and kill the process when the pages are written.
uint64_t machine_memory() {
  static const uint64_t bytes = [] {
    struct sysinfo info {};
    sysinfo(&info);
    uint64_t memory = uint64_t{info.totalram} * info.mem_unit;
    if (uint64_t container = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> container) {
      memory = std::min(memory, container);
    }
    return memory + uint64_t{info.totalswap} * info.mem_unit;
  }();
  return bytes;
}

// Arrays that start at one offset in their huge pages would compete for the same cache sets, and on
// Intel's cores a load from one would wait for the latest store to the other.
size_t next_colour() {
  static std::atomic<size_t> count{0};
  return count++ % kColours * kPageBytes;
}

}  // namespace

HostMemory::HostMemory(uint64_t size, bool is_sparse) {
  if (size < kMappedBytes) {
    block_ = operator new (size, std::align_val_t{kAlignment});
    data_ = static_cast<std::byte*>(std::memset(block_, 0, size));
    return;
  }
  if (size > (is_sparse ? UINT64_MAX / 2 : machine_memory())) {
    fail(PP_ERROR_OUT_OF_MEMORY, "cannot allocate ", size, " bytes: this machine has only ",
         machine_memory(), " bytes of memory");
  }
  const bool huge = size >= kHugePagedBytes;
  const size_t colour = huge ? next_colour() : 0;
  mapped_size_ = (huge ? kHugePageBytes : 0) + colour + size;
  block_ = mmap(nullptr, mapped_size_, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | (is_sparse ? MAP_NORESERVE : 0), -1, 0);
  if (block_ == MAP_FAILED) {
    fail(PP_ERROR_OUT_OF_MEMORY, "cannot allocate ", size,
         " bytes of memory: ", std::generic_category().message(errno));
  }
  void* start = block_;
  if (size_t room = mapped_size_; huge) {
    std::align(kHugePageBytes, colour + size, start, room);
    madvise(start, colour + size, MADV_HUGEPAGE);
  }
  data_ = static_cast<std::byte*>(start) + colour;
}

HostMemory::~HostMemory() {
  if (mapped_size_ != 0) {
    munmap(block_, mapped_size_);
  } else {
    operator delete (block_, std::align_val_t{kAlignment});
  }
}

}  // namespace pp::runtime
