#pragma once

#include <perfport/compiler.h>

#include <vector>

#include "language/harness/arguments.hpp"
#include "language/harness/case_file.hpp"

namespace pp::test {

// A function of all_cases() as serial gcc compiles it. Each file is compiled once a process.
class Oracle {
 public:
  explicit Oracle(const Case& test_case);

  pp_type result_type() const { return result_type_; }
  const std::vector<pp_parameter>& parameters() const { return parameters_; }

  pp_scalar call(Arguments& arguments) const;

 private:
  using Trampoline = void (*)(const pp_value* arguments, pp_scalar* result);

  Trampoline trampoline_;
  pp_type result_type_;
  std::vector<pp_parameter> parameters_;
};

}  // namespace pp::test
