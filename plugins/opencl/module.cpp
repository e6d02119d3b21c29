#include "module.hpp"

#include <cstring>

#include "memory.hpp"

namespace pp::opencl {
namespace {

class Module final : public sdk::Module {
 public:
  Module(const Context& context, std::string_view binary) : device_(context.device) {
    const size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    program_ = create("loading a program", clCreateProgramWithBinary, context.handle.get(), 1,
                      &context.device, &size, &bytes, nullptr);
    check(clBuildProgram(program_.get(), 1, &context.device, "", nullptr, nullptr),
          "loading a program");
  }

  sdk::Function& function(const std::string& entry) override {
    // A new one each time, since a kernel holds arguments and callers do not know of each other.
    return *functions_.emplace_back(std::make_unique<Function>(device_, program_.get(), entry));
  }

 private:
  cl_device_id device_;
  Owned<cl_program> program_;
  std::vector<std::unique_ptr<Function>> functions_;
};

}  // namespace

Function::Function(cl_device_id device, cl_program program, const std::string& entry)
    : device_(device),
      name_(entry),
      kernel_(create(("finding '" + entry + "'").c_str(), clCreateKernel, program, entry.c_str())) {
  cl_uint parameters = 0;
  check(clGetKernelInfo(kernel(), CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, nullptr),
        "querying a kernel");
  bindings_.resize(parameters / 2);
  takes_scalars_ = parameters % 2 != 0;
}

// OpenCL tells neither registers nor occupancy.
pp_resources Function::describe(uint32_t) {
  const auto ask = [&](cl_kernel_work_group_info name, auto value) {
    check(clGetKernelWorkGroupInfo(kernel(), device_, name, sizeof value, &value, nullptr),
          "querying a kernel");
    return value;
  };
  pp_resources resources{.shared_bytes = ask(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong{})};
  // NVIDIA's driver says 256 of kernels that run in groups of 1024, and 1 byte for none.
  if (!is_nvidia(device_)) {
    resources.max_group_size = static_cast<uint32_t>(ask(CL_KERNEL_WORK_GROUP_SIZE, size_t{}));
  } else if (resources.shared_bytes == 1) {
    resources.shared_bytes = 0;
  }
  // On a CPU, private memory is the stack.
  if ((device_info<cl_device_type>(device_, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) == 0) {
    resources.spilled_bytes = ask(CL_KERNEL_PRIVATE_MEM_SIZE, cl_ulong{});
  }
  return resources;
}

void Function::bind(const pp_dispatch& dispatch) {
  if (dispatch.binding_count != bindings_.size() ||
      (takes_scalars_ && dispatch.scalars_size == 0)) {
    throw sdk::Error(PP_ERROR_INVALID_ARGUMENT,
                     "'" + name_ + "' takes " + std::to_string(bindings_.size()) +
                         " bindings, each a pointer and an origin" +
                         (takes_scalars_ ? ", and scalars" : "") + ", but was given " +
                         std::to_string(dispatch.binding_count) + " and " +
                         std::to_string(dispatch.scalars_size) + " bytes of scalars");
  }
  for (size_t i = 0; i < bindings_.size(); ++i) {
    const pp_binding& binding = dispatch.bindings[i];
    const Memory* memory =
        binding.memory != nullptr ? &sdk::object_of<Memory>(binding.memory) : nullptr;
    const uint64_t serial = memory != nullptr ? memory->serial() : 0;
    if (bindings_[i].serial != serial) {
      cl_mem buffer = memory != nullptr ? memory->buffer() : nullptr;
      set(2 * i, sizeof(cl_mem), &buffer);
      bindings_[i].serial = serial;
    }
    if (bindings_[i].origin != binding.origin) {
      set(2 * i + 1, sizeof binding.origin, &binding.origin);
      bindings_[i].origin = binding.origin;
    }
  }
  if (takes_scalars_) {
    bind_scalars(2 * bindings_.size(),
                 {static_cast<const char*>(dispatch.scalars), dispatch.scalars_size});
  }
}

void Function::set(size_t index, size_t size, const void* value) {
  const cl_int error = clSetKernelArg(kernel(), index, size, value);
  if (error != CL_SUCCESS) {
    fail(error, "passing " + std::to_string(size) + " bytes as parameter " +
                    std::to_string(index + 1) + " of '" + name_ + "'");
  }
}

void Function::bind_scalars(size_t index, std::string_view scalars) {
  if (scalars == scalars_) {
    return;
  }
  // A block that ends in a step's constants may lack the padding at the end of the kernel's struct.
  // Some drivers insist on the struct's size, and none tells it.
  if (clSetKernelArg(kernel(), index, scalars.size(), scalars.data()) != CL_SUCCESS) {
    alignas(8) char padded[PP_MAX_SCALAR_BYTES] = {};
    std::memcpy(padded, scalars.data(), scalars.size());
    const auto padded_size = [&](size_t unit) { return (scalars.size() + unit - 1) / unit * unit; };
    if (clSetKernelArg(kernel(), index, padded_size(4), padded) != CL_SUCCESS) {
      set(index, padded_size(8), padded);
    }
  }
  scalars_ = scalars;
}

std::unique_ptr<sdk::Module> load_module(const Context& context, std::string_view binary) {
  return std::make_unique<Module>(context, binary);
}

}  // namespace pp::opencl
