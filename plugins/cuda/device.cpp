#include "device.hpp"

#include "foreign.hpp"
#include "graph.hpp"
#include "module.hpp"
#include "queue.hpp"

namespace pp::cuda {
namespace {

class DeviceMemory final : public sdk::Memory {
 public:
  DeviceMemory(const Context& context, CUdeviceptr pointer)
      : sdk::Memory(reinterpret_cast<void*>(pointer)), context_(context) {}

  ~DeviceMemory() override {
    const Context::Scope scope(context_);
    context_.api().memory_free(device_pointer(native()));
  }

 private:
  const Context& context_;
};

class PinnedMemory final : public sdk::Memory {
 public:
  PinnedMemory(const Context& context, void* address) : sdk::Memory(address), context_(context) {}

  ~PinnedMemory() override {
    const Context::Scope scope(context_);
    context_.api().pinned_free(native());
  }

 private:
  const Context& context_;
};

class Device final : public sdk::Device {
 public:
  explicit Device(int ordinal) : context_(ordinal) {}

  std::unique_ptr<sdk::Memory> allocate(uint64_t size) override {
    const Context::Scope scope(context_);
    CUdeviceptr pointer = 0;
    const CUresult result = context_.api().memory_allocate(&pointer, size);
    if (result != CUDA_SUCCESS) {
      context_.api().fail(result, "allocating " + std::to_string(size) + " bytes");
    }
    return std::make_unique<DeviceMemory>(context_, pointer);
  }

  std::unique_ptr<sdk::Memory> allocate_pinned(uint64_t size) override {
    const Context::Scope scope(context_);
    void* address = nullptr;
    context_.api().check(context_.api().pinned_allocate(&address, size, CU_MEMHOSTALLOC_PORTABLE),
                         "pinning host memory");
    return std::make_unique<PinnedMemory>(context_, address);
  }

  // With unified addressing, which every 64-bit driver has, pinned memory is mapped at its own
  // address.
  std::unique_ptr<sdk::Memory> allocate_visible(uint64_t size) override {
    return allocate_pinned(size);
  }

  std::unique_ptr<sdk::Queue> create_queue() override { return cuda::create_queue(context_); }

  std::unique_ptr<sdk::Event> create_event(bool timed) override {
    return cuda::create_event(context_, timed);
  }

  std::unique_ptr<sdk::Module> load(std::string_view binary) override {
    return load_module(context_, binary);
  }

  pp_foreign_place locate(void* native, uint64_t offset, uint64_t size) override {
    return {.offset = checked_address(context_, native, offset, size)};
  }

  sdk::Imported import(const pp_foreign_place& place, uint64_t) override {
    return {std::make_unique<sdk::Memory>(reinterpret_cast<void*>(place.offset))};
  }

  void* driver_context() override { return context_.handle(); }

  std::unique_ptr<sdk::Graph> create_graph(std::span<const pp_dispatch> dispatches) override {
    return cuda::create_graph(context_, dispatches);
  }

  // Whatever the answer, copies work: the driver sends them through the host if it must.
  void connect(sdk::Device& peer) override {
    const Context& other = static_cast<Device&>(peer).context_;
    if (other.handle() != context_.handle() && context_.api().enable_peer != nullptr) {
      const Context::Scope scope(context_);
      context_.api().enable_peer(other.handle(), 0);
    }
  }

 private:
  Context context_;
};

}  // namespace

std::unique_ptr<sdk::Device> open_device(uint32_t index) {
  return std::make_unique<Device>(static_cast<int>(index));
}

}  // namespace pp::cuda
