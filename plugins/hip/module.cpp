#include "module.hpp"

#include <algorithm>
#include <deque>

namespace pp::hip {
namespace {

class Module final : public sdk::Module {
 public:
  Module(const Context& context, std::string_view binary)
      : context_(context),
        api_(context.api()),
        signatures_(read_signatures(binary)),
        code_(binary) {
    context_.call("loading code, which must be for this card and from no newer ROCm",
                  &Driver::module_load, &handle_, code_.data());
  }

  ~Module() override { context_.release(&Driver::module_unload, handle_); }

  sdk::Function& function(const std::string& entry) override {
    const Context::Scope scope(context_);
    hipFunction_t handle = nullptr;
    if (const hipError_t result = api_.module_function(&handle, handle_, entry.c_str());
        result != hipSuccess) {
      api_.fail(result, "looking for an extern \"C\" __global__ function '" + entry + "'");
    }
    const auto known = signatures_.find(entry);
    return functions_.emplace_back(context_, handle, entry,
                                   known != signatures_.end() ? &known->second : nullptr);
  }

 private:
  const Context& context_;
  const Driver& api_;
  std::map<std::string, Signature> signatures_;
  std::string code_;  // the runtime goes on reading it
  hipModule_t handle_ = nullptr;
  std::deque<Function> functions_;  // one for each caller, since each holds arguments
};

}  // namespace

pp_resources Function::describe(uint32_t group_size) {
  const auto ask = [&](hipFunction_attribute name) {
    int value = 0;
    context_.call("querying a kernel", &Driver::function_attribute, &value, name, handle_);
    return static_cast<uint32_t>(value);
  };
  pp_resources resources{.registers = ask(HIP_FUNC_ATTRIBUTE_NUM_REGS),
                         .max_group_size = ask(HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                         .shared_bytes = ask(HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                         .spilled_bytes = ask(HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
  if (group_size != 0 && group_size <= resources.max_group_size) {
    Properties card{};
    int groups = 0;
    context_.call("querying the device", &Driver::device_properties, &card, context_.ordinal());
    context_.call("querying a kernel's occupancy", &Driver::resident_groups, &groups, handle_,
                  static_cast<int>(group_size), 0);
    resources.occupancy = std::min(1.0, 1.0 * groups * group_size / card.lanes_per_unit);
  }
  return resources;
}

// The runtime reports a group that is too large as it does a device that has failed.
void Function::check_geometry(const pp_dispatch& dispatch) const {
  uint64_t lanes = 1;
  for (int d = 0; d < 3; ++d) {
    if (dispatch.groups[d] > UINT32_MAX / dispatch.group_size[d]) {
      throw sdk::Error(PP_ERROR_UNSUPPORTED, "'" + name_ +
                                                 "' has 2^32 lanes or more in dimension " +
                                                 std::to_string(d) + ", which HIP does not allow");
    }
    lanes *= dispatch.group_size[d];
  }
  if (signature_ != nullptr && lanes > signature_->max_group_size) {
    throw sdk::Error(PP_ERROR_UNSUPPORTED, "'" + name_ + "' was compiled for groups of up to " +
                                               std::to_string(signature_->max_group_size) +
                                               ", not " + std::to_string(lanes));
  }
}

// The runtime reads an argument for each of the kernel's parameters, whether or not it was given.
void Function::check_arguments(const pp_dispatch& dispatch) const {
  const std::vector<uint64_t>& sizes = signature_->parameter_sizes;
  bool fits = sizes.size() >= dispatch.binding_count;
  for (size_t i = 0; fits && i < sizes.size(); ++i) {
    // The block of scalars may lack its struct's final padding.
    fits = i < dispatch.binding_count
               ? sizes[i] == sizeof(void*)
               : i == dispatch.binding_count && sizes[i] <= (dispatch.scalars_size + 7) / 8 * 8;
  }
  if (!fits) {
    throw sdk::Error(PP_ERROR_INVALID_ARGUMENT,
                     "the " + std::to_string(sizes.size()) + " parameters of '" + name_ +
                         "' do not match " + std::to_string(dispatch.binding_count) +
                         " bindings and " + std::to_string(dispatch.scalars_size) +
                         " bytes of scalars");
  }
}

void Function::launch(const pp_dispatch& dispatch, hipStream_t stream) {
  const Driver& api = context_.api();
  check_geometry(dispatch);
  if (signature_ != nullptr) {
    check_arguments(dispatch);
  }
  pointers_.clear();
  for (const pp_binding& binding : std::span(dispatch.bindings, dispatch.binding_count)) {
    pointers_.push_back(sdk::address_of(binding));
  }
  arguments_.clear();
  for (void*& pointer : pointers_) {
    arguments_.push_back(&pointer);
  }
  alignas(8) char scalars[PP_MAX_SCALAR_BYTES];
  std::copy_n(static_cast<const char*>(dispatch.scalars), dispatch.scalars_size, scalars);
  arguments_.push_back(scalars);

  const auto& [groups, size] = std::tie(dispatch.groups, dispatch.group_size);
  const hipError_t result = api.launch(handle_, groups[0], groups[1], groups[2], size[0], size[1],
                                       size[2], 0, stream, arguments_.data(), nullptr);
  if (result != hipSuccess) {
    api.fail(result, "launching '" + name_ + "'");
  }
}

std::unique_ptr<sdk::Module> load_module(const Context& context, std::string_view binary) {
  return std::make_unique<Module>(context, binary);
}

}  // namespace pp::hip
