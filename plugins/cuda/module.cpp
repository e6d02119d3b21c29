#include "module.hpp"

#include <cstring>
#include <map>

namespace pp::cuda {
namespace {

constexpr uint64_t kMaxGroups[3] = {(1U << 31) - 1, 65'535, 65'535};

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
    return functions_.try_emplace(entry, context_, function, entry, grant_shared(function, entry))
        .first->second;
  }

 private:
  // Gives the bytes that the program asks for, as base.h describes.
  unsigned grant_shared(CUfunction function, const std::string& entry) const {
    const Driver& api = context_.api();
    size_t kibibytes = 0;
    const CUresult result =
        api.module_global(nullptr, &kibibytes, handle_, (entry + "_shared_kib").c_str());
    if (result == CUDA_ERROR_NOT_FOUND) {
      return 0;
    }
    api.check(result, "loading a kernel");
    const auto most = static_cast<size_t>(
        api.attribute(context_.device(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    if (kibibytes > most >> 10) {
      throw sdk::Error(PP_ERROR_UNSUPPORTED, "'" + entry + "' needs " + std::to_string(kibibytes) +
                                                 " KiB of shared memory, and the card has " +
                                                 std::to_string(most >> 10));
    }
    const auto bytes = static_cast<int>(kibibytes << 10);
    api.check(api.set_function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         bytes),
              "giving a kernel its shared memory");
    return bytes;
  }

  const Context& context_;
  std::string image_;  // aligned and zero-terminated, and there for a driver that loads lazily
  CUmodule handle_ = nullptr;
  std::map<std::string, Function> functions_;
};

}  // namespace

Function::Function(const Context& context, CUfunction handle, std::string name,
                   unsigned shared_bytes)
    : context_(context),
      handle_(handle),
      name_(std::move(name)),
      dynamic_shared_bytes_(shared_bytes) {
  const Driver& api = context.api();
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

pp_resources Function::describe(uint32_t group_size) {
  const Driver& api = context_.api();
  const Context::Scope scope(context_);
  const auto ask = [&](CUfunction_attribute name) {
    int value = 0;
    api.check(api.function_attribute(&value, name, handle_), "querying a kernel");
    return static_cast<uint32_t>(value);
  };
  pp_resources resources{
      .registers = ask(CU_FUNC_ATTRIBUTE_NUM_REGS),
      .max_group_size = ask(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .shared_bytes = ask(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) + dynamic_shared_bytes_,
      .spilled_bytes = ask(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
  if (group_size != 0 && group_size <= resources.max_group_size) {
    int groups = 0;
    api.check(
        api.resident_groups(&groups, handle_, static_cast<int>(group_size), dynamic_shared_bytes_),
        "querying a kernel's occupancy");
    resources.occupancy =
        1.0 * groups * group_size /
        api.attribute(context_.device(), CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  }
  return resources;
}

void Function::check(const pp_dispatch& dispatch) const {
  for (int d = 0; d < 3; ++d) {
    if (dispatch.groups[d] > kMaxGroups[d]) {
      throw sdk::Error(PP_ERROR_UNSUPPORTED,
                       "'" + name_ + "' has " + std::to_string(dispatch.groups[d]) +
                           " groups in dimension " + std::to_string(d) + ", and CUDA allows " +
                           std::to_string(kMaxGroups[d]));
    }
  }
  check_arguments(dispatch);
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

void** Arguments::bind(const pp_dispatch& dispatch) {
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
