#include "device.hpp"

#include "foreign.hpp"
#include "module.hpp"
#include "queue.hpp"

namespace pp::hip {
namespace {

class Allocation final : public sdk::Memory {
 public:
  using Release = decltype(&Driver::memory_free);

  Allocation(const Context& context, void* address, Release release)
      : sdk::Memory(address), context_(context), release_(release) {}

  ~Allocation() override { context_.release(release_, native()); }

 private:
  const Context& context_;
  Release release_;
};

class Device final : public sdk::Device {
 public:
  explicit Device(int ordinal) : context_(ordinal), api_(context_.api()) {
    Properties properties{};
    api_.check(api_.device_properties(&properties, ordinal), "opening the device");
  }

  std::unique_ptr<sdk::Memory> allocate(uint64_t size) override {
    const Context::Scope scope(context_);
    void* address = nullptr;
    if (const hipError_t result = api_.memory_allocate(&address, size); result != hipSuccess) {
      api_.fail(result, "allocating " + std::to_string(size) + " bytes");
    }
    return std::make_unique<Allocation>(context_, address, &Driver::memory_free);
  }

  std::unique_ptr<sdk::Memory> allocate_pinned(uint64_t size) override {
    return pin(size, hipHostMallocPortable);
  }

  // The host looks only between launches. Coherent memory would send each atomic operation over
  // the bus, which not every machine supports.
  std::unique_ptr<sdk::Memory> allocate_visible(uint64_t size) override {
    return pin(size, hipHostMallocMapped | hipHostMallocNonCoherent);
  }

  std::unique_ptr<sdk::Queue> create_queue() override { return hip::create_queue(context_); }

  std::unique_ptr<sdk::Event> create_event(bool timed) override {
    return hip::create_event(context_, timed);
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

 private:
  std::unique_ptr<sdk::Memory> pin(uint64_t size, unsigned flags) {
    void* address = nullptr;
    context_.call("pinning host memory", &Driver::pinned_allocate, &address, size, flags);
    return std::make_unique<Allocation>(context_, address, &Driver::pinned_free);
  }

  Context context_;
  const Driver& api_;
};

}  // namespace

std::unique_ptr<sdk::Device> open_device(uint32_t index) {
  return std::make_unique<Device>(static_cast<int>(index));
}

}  // namespace pp::hip
