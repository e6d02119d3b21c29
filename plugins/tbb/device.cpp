#include "device.hpp"

#include <perfport/sdk/host.hpp>

#include "module.hpp"
#include "queue.hpp"

namespace pp::tbb {
namespace {

class Device final : public sdk::Device {
 public:
  std::unique_ptr<sdk::Memory> allocate(uint64_t size) override { return sdk::allocate_host(size); }

  std::unique_ptr<sdk::Memory> wrap(void* host, uint64_t) override {
    return std::make_unique<sdk::Memory>(host);
  }

  std::unique_ptr<sdk::Queue> create_queue() override { return tbb::create_queue(); }
  std::unique_ptr<sdk::Event> create_event(bool) override { return tbb::create_event(); }
  std::unique_ptr<sdk::Module> load(std::string_view binary) override {
    return load_module(binary);
  }
};

}  // namespace

std::unique_ptr<sdk::Device> open_device(uint32_t index) {
  if (index != 0) {
    throw sdk::Error(PP_ERROR_NOT_FOUND, "tbb has no device " + std::to_string(index));
  }
  return std::make_unique<Device>();
}

}  // namespace pp::tbb
