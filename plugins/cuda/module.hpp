#pragma once

#include <optional>

#include "driver.hpp"

namespace pp::cuda {

class Function final : public sdk::Function {
 public:
  Function(const Context& context, CUfunction handle, std::string name, unsigned shared_bytes);

  CUfunction handle() const { return handle_; }
  const std::string& name() const { return name_; }
  unsigned dynamic_shared_bytes() const { return dynamic_shared_bytes_; }

  pp_resources describe(uint32_t group_size) override;

  // Refuses what the driver would misread.
  void check(const pp_dispatch& dispatch) const;

 private:
  void check_arguments(const pp_dispatch& dispatch) const;

  const Context& context_;
  CUfunction handle_;
  std::string name_;
  unsigned dynamic_shared_bytes_;
  std::optional<std::vector<size_t>> parameter_sizes_;  // unknown under an old driver
};

// A dispatch's arguments as the driver takes them. Kept, so that a warm launch allocates nothing.
class Arguments {
 public:
  // Valid until the next call.
  void** bind(const pp_dispatch& dispatch);

 private:
  std::vector<void*> addresses_;
  std::vector<void*> arguments_;
  // The driver reads the whole of the kernel's struct, whose padding the caller's block may lack.
  alignas(8) char scalars_[PP_MAX_SCALAR_BYTES] = {};
};

std::unique_ptr<sdk::Module> load_module(const Context& context, std::string_view binary);

}  // namespace pp::cuda
