#include "device.hpp"

#include <perfport/sdk/host.hpp>

#include "discovery.hpp"
#include "foreign.hpp"
#include "memory.hpp"
#include "module.hpp"
#include "queue.hpp"

namespace pp::opencl {
namespace {

// A mapped buffer that the driver placed in host memory, which is how OpenCL offers pinning.
class PinnedMemory final : public sdk::Memory {
 public:
  PinnedMemory(cl_command_queue queue, Owned<cl_mem> buffer, void* address)
      : sdk::Memory(address), queue_(queue), buffer_(std::move(buffer)) {}

  ~PinnedMemory() override {
    clEnqueueUnmapMemObject(queue_, buffer_.get(), native(), 0, nullptr, nullptr);
    clFinish(queue_);
  }

 private:
  cl_command_queue queue_;
  Owned<cl_mem> buffer_;
};

class Device final : public sdk::Device {
 public:
  explicit Device(cl_device_id device)
      : context_(context_of(device)),
        in_place_(works_in_place(device)),
        is_gpu_(kind_of(device) == PP_DEVICE_GPU),
        max_allocation_(device_info<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
        housekeeping_(
            create("creating a queue", clCreateCommandQueue, context_->handle.get(), device, 0)) {}

  std::unique_ptr<sdk::Memory> allocate(uint64_t size) override {
    if (in_place_) {
      // The driver's own allocations are aligned to less than the ABI promises.
      auto storage = sdk::allocate_host(size);
      auto buffer = create_buffer(CL_MEM_USE_HOST_PTR, size, storage->native());
      return std::make_unique<Memory>(std::move(buffer), std::move(storage));
    }
    auto buffer = create_buffer(0, size, nullptr);
    if (is_gpu_) {
      commit(buffer.get());
    }
    return std::make_unique<Memory>(std::move(buffer));
  }

  std::unique_ptr<sdk::Memory> wrap(void* host, uint64_t size) override {
    if (!in_place_) {
      return sdk::Device::wrap(host, size);
    }
    return std::make_unique<Memory>(create_buffer(CL_MEM_USE_HOST_PTR, size, host));
  }

  std::unique_ptr<sdk::Memory> allocate_pinned(uint64_t size) override {
    if (!is_gpu_) {
      return sdk::allocate_host(size);
    }
    auto buffer = create_buffer(CL_MEM_ALLOC_HOST_PTR, size, nullptr);
    cl_int error = CL_SUCCESS;
    void* address =
        clEnqueueMapBuffer(housekeeping_.get(), buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                           0, size, 0, nullptr, nullptr, &error);
    check(error, "pinning host memory");
    return std::make_unique<PinnedMemory>(housekeeping_.get(), std::move(buffer), address);
  }

  std::unique_ptr<sdk::Queue> create_queue() override { return opencl::create_queue(*context_); }
  std::unique_ptr<sdk::Event> create_event(bool timed) override {
    return opencl::create_event(timed);
  }
  std::unique_ptr<sdk::Module> load(std::string_view binary) override {
    return load_module(*context_, binary);
  }

  pp_foreign_place locate(void* native, uint64_t offset, uint64_t size) override {
    return locate_buffer(*context_, static_cast<cl_mem>(native), offset, size);
  }

  sdk::Imported import(const pp_foreign_place& place, uint64_t) override {
    auto* buffer = static_cast<cl_mem>(place.allocation);
    check(clRetainMemObject(buffer), "importing a buffer");
    return {std::make_unique<Memory>(Owned<cl_mem>(buffer)), static_cast<int64_t>(place.offset)};
  }

  void* driver_context() override { return context_->handle.get(); }

 private:
  Owned<cl_mem> create_buffer(cl_mem_flags flags, uint64_t size, void* host) const {
    const std::string action = "allocating " + std::to_string(size) + " bytes";
    if (size > max_allocation_) {
      fail(CL_INVALID_BUFFER_SIZE, action);
    }
    return create(action.c_str(), clCreateBuffer, context_->handle.get(), CL_MEM_READ_WRITE | flags,
                  size, host);
  }

  // GPU drivers allocate at first use, which is too late for the core to make room or go elsewhere.
  void commit(cl_mem buffer) const {
    const uint8_t zero = 0;
    check(clEnqueueFillBuffer(housekeeping_.get(), buffer, &zero, 1, 0, 1, 0, nullptr, nullptr),
          "allocating memory");
    check(clFinish(housekeeping_.get()), "allocating memory");
  }

  std::shared_ptr<const Context> context_;
  bool in_place_;
  bool is_gpu_;
  uint64_t max_allocation_;
  Owned<cl_command_queue> housekeeping_;
};

}  // namespace

std::unique_ptr<sdk::Device> open_device(uint32_t index) {
  const std::vector<cl_device_id> devices = list_devices();
  if (index >= devices.size()) {
    throw sdk::Error(PP_ERROR_NOT_FOUND, "OpenCL has no device " + std::to_string(index));
  }
  return std::make_unique<Device>(devices[index]);
}

}  // namespace pp::opencl
