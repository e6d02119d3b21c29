// An open device, and its memory.
#include <cstdlib>

#include "parts.hpp"

namespace skeleton {
namespace {

constexpr uint64_t kAlignment = 256;

class Memory final : public sdk::Memory {
 public:
  using sdk::Memory::Memory;
  ~Memory() override { std::free(native()); }  // DRIVER: free it
};

// DRIVER: hold its context here. The core closes a device after all that was made from it.
class Device final : public sdk::Device {
 public:
  std::unique_ptr<sdk::Memory> allocate(uint64_t size) override {
    // DRIVER: allocate on the device.
    const uint64_t rounded = (size + kAlignment - 1) / kAlignment * kAlignment;
    void* address = size <= kMemoryBytes ? std::aligned_alloc(kAlignment, rounded) : nullptr;
    if (address == nullptr) {
      // On this status, the core frees memory and tries again.
      throw sdk::Error(PP_ERROR_OUT_OF_MEMORY, "no room for " + std::to_string(size) + " bytes");
    }
    return std::make_unique<Memory>(address);
  }

  // DRIVER: override allocate_pinned too, if it has host memory that copies faster.

  std::unique_ptr<sdk::Queue> create_queue() override { return make_queue(); }
  std::unique_ptr<sdk::Event> create_event(bool /*timed*/) override { return make_event(); }
  std::unique_ptr<sdk::Module> load(std::string_view binary) override {
    return load_module(binary);
  }
};

}  // namespace

std::unique_ptr<sdk::Device> open_device(uint32_t index) {
  // DRIVER: start it, since `enumerate` may not have run in this process, and open the device.
  if (index != 0) {
    throw sdk::Error(PP_ERROR_NOT_FOUND, "there is no device " + std::to_string(index));
  }
  return std::make_unique<Device>();
}

}  // namespace skeleton
