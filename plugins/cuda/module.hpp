#pragma once

#include <optional>

#include "driver.hpp"

namespace pp::cuda {

class Function final : public sdk::Function {
 public:
  Function(const Driver& api, CUfunction handle, std::string name);

  CUfunction handle() const { return handle_; }
  const std::string& name() const { return name_; }

  // The array of arguments for cuLaunchKernel, valid until the next call.
  void** bind(const pp_dispatch& dispatch);

 private:
  void check_arguments(const pp_dispatch& dispatch) const;

  CUfunction handle_;
  std::string name_;
  std::optional<std::vector<size_t>> parameter_sizes_;  // unknown under an old driver
  std::vector<void*> addresses_;
  std::vector<void*> arguments_;
  // The driver reads the whole of the kernel's struct, whose padding the caller's block may lack.
  alignas(8) char scalars_[PP_MAX_SCALAR_BYTES] = {};
};

std::unique_ptr<sdk::Module> load_module(const Context& context, std::string_view binary);

}  // namespace pp::cuda
