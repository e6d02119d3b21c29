// perfport.Function: one call, from Python's arguments to its result.
#pragma once

#include <memory>

#include "module.hpp"
#include "signature.hpp"

namespace pp::python {

class Function {
 public:
  // Checks the function and everything that it calls.
  Function(std::shared_ptr<Module> owner, const std::string& name);

  pp_function* get() const { return handle_; }
  const Module& owner() const { return *owner_; }
  const Signature& signature() const { return signature_; }

  // With a report, the loops are also timed and explained.
  nb::object call(const nb::args& positional, const nb::kwargs& named,
                  pp_report* report = nullptr) const;

 private:
  std::optional<std::string> choose_device(nb::handle named, const Operands& operands) const;

  std::shared_ptr<Module> owner_;
  pp_function* handle_;
  Signature signature_;
  bool uses_variables_ = false;  // that can change
  bool uses_arrays_ = false;     // among its variables
  bool uses_pointers_ = false;
};

}  // namespace pp::python
