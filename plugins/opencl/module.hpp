#pragma once

#include <optional>

#include "driver.hpp"

namespace pp::opencl {

class Function final : public sdk::Function {
 public:
  Function(cl_device_id device, cl_program program, const std::string& entry);

  cl_kernel kernel() const { return kernel_.get(); }
  const std::string& name() const { return name_; }

  pp_resources describe(uint32_t group_size) override;

  // Sets those arguments that differ from the previous dispatch's.
  void bind(const pp_dispatch& dispatch);

 private:
  struct Bound {
    std::optional<uint64_t> serial;
    std::optional<int64_t> origin;
  };

  void set(size_t index, size_t size, const void* value);
  void bind_scalars(size_t index, std::string_view scalars);

  cl_device_id device_;
  std::string name_;
  Owned<cl_kernel> kernel_;
  bool takes_scalars_ = false;
  std::vector<Bound> bindings_;
  std::string scalars_;
};

std::unique_ptr<sdk::Module> load_module(const Context& context, std::string_view binary);

}  // namespace pp::opencl
