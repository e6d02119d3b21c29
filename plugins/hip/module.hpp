#pragma once

#include "code_object.hpp"
#include "driver.hpp"

namespace pp::hip {

class Function final : public sdk::Function {
 public:
  // `signature` is null if it is unknown.
  Function(const Context& context, hipFunction_t handle, std::string name,
           const Signature* signature)
      : context_(context), handle_(handle), name_(std::move(name)), signature_(signature) {}

  pp_resources describe(uint32_t group_size) override;

  // The device must be current.
  void launch(const pp_dispatch& dispatch, hipStream_t stream);

 private:
  void check_geometry(const pp_dispatch& dispatch) const;
  void check_arguments(const pp_dispatch& dispatch) const;

  const Context& context_;
  hipFunction_t handle_;
  std::string name_;
  const Signature* signature_;
  // Kept, so that a warm launch allocates nothing.
  std::vector<void*> pointers_;
  std::vector<void*> arguments_;
};

std::unique_ptr<sdk::Module> load_module(const Context& context, std::string_view binary);

}  // namespace pp::hip
