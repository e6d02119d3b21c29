#include "module.hpp"

#include <cstring>

namespace pp::cuda {
namespace {

class Module final : public sdk::Module {
 public:
  Module(const Context& context, std::string_view binary) : context_(context), image_(binary) {
    const Driver& api = context_.api();
    const Context::Scope scope(context_);
    const CUresult result = api.module_load(&handle_, image_.c_str());
    if (result != CUDA_SUCCESS) {
      api.fail(result,
               "loading code into a driver for CUDA " + api.version() +
                   " (it takes cubins of no later major version, and PTX of no later version)");
    }
  }

  ~Module() override {
    const Context::Scope scope(context_);
    context_.api().module_unload(handle_);
  }

  sdk::Function& function(const std::string& entry) override {
    const Driver& api = context_.api();
    const Context::Scope scope(context_);
    CUfunction function = nullptr;
    const CUresult result = api.module_function(&function, handle_, entry.c_str());
    if (result == CUDA_ERROR_NOT_FOUND) {
      throw sdk::Error(PP_ERROR_NOT_FOUND, "the program has no entry point '" + entry +
                                               "'; is it declared extern \"C\" __global__?");
    }
    api.check(result, "loading a kernel");
    // A new one each time, since it holds arguments and callers do not know of each other.
    return *functions_.emplace_back(std::make_unique<Function>(api, function, entry));
  }

 private:
  const Context& context_;
  std::string image_;  // aligned and zero-terminated, and there for a driver that loads lazily
  CUmodule handle_ = nullptr;
  std::vector<std::unique_ptr<Function>> functions_;
};

}  // namespace

Function::Function(const Driver& api, CUfunction handle, std::string name)
    : handle_(handle), name_(std::move(name)) {
  if (api.parameter_info == nullptr) {
    return;
  }
  std::vector<size_t> sizes;
  size_t offset = 0;
  size_t size = 0;
  CUresult result = CUDA_SUCCESS;
  while ((result = api.parameter_info(handle, sizes.size(), &offset, &size)) == CUDA_SUCCESS) {
    sizes.push_back(size);
  }
  if (result == CUDA_ERROR_INVALID_VALUE) {  // past the last one
    parameter_sizes_ = std::move(sizes);
  }
}

// The driver reads as many arguments as the kernel has parameters, however many there are.
void Function::check_arguments(const pp_dispatch& dispatch) const {
  if (!parameter_sizes_) {
    return;
  }
  const std::vector<size_t>& sizes = *parameter_sizes_;
  const size_t padded_scalars = (dispatch.scalars_size + 7) / 8 * 8;
  if (sizes.size() == dispatch.binding_count ||
      (sizes.size() == dispatch.binding_count + 1 && sizes.back() <= padded_scalars)) {
    return;
  }
  std::string listed;
  for (const size_t size : sizes) {
    listed += (listed.empty() ? "" : ", ") + std::to_string(size);
  }
  throw sdk::Error(PP_ERROR_INVALID_ARGUMENT,
                   "'" + name_ + "' has parameters of (" + listed + ") bytes, but was given " +
                       std::to_string(dispatch.binding_count) + " bindings and " +
                       std::to_string(dispatch.scalars_size) + " bytes of scalars");
}

void** Function::bind(const pp_dispatch& dispatch) {
  check_arguments(dispatch);
  addresses_.resize(dispatch.binding_count);
  arguments_.resize(dispatch.binding_count + 1);
  for (size_t i = 0; i < dispatch.binding_count; ++i) {
    addresses_[i] = sdk::address_of(dispatch.bindings[i]);
    arguments_[i] = &addresses_[i];
  }
  if (dispatch.scalars_size != 0) {
    std::memcpy(scalars_, dispatch.scalars, dispatch.scalars_size);
  }
  arguments_.back() = scalars_;
  return arguments_.data();
}

std::unique_ptr<sdk::Module> load_module(const Context& context, std::string_view binary) {
  return std::make_unique<Module>(context, binary);
}

}  // namespace pp::cuda
