#pragma once

#include <perfport/compiler.h>

#include <memory>
#include <string>
#include <vector>

#include "language/harness/arguments.hpp"
#include "language/harness/case_file.hpp"
#include "support/files.hpp"

namespace pp::test {

// Cases as serial gcc compiles them, in one run. Their files must not define the same name.
class OracleLibrary {
 public:
  OracleLibrary(const std::vector<Case>& cases, const Words& flags);

  std::filesystem::path path() const { return folder_ / "oracle.so"; }

 private:
  TempDir folder_;
};

// One function of such a library.
class Oracle {
 public:
  // For one of all_cases(). Each file is compiled once a process.
  explicit Oracle(const Case& test_case);
  Oracle(const Case& test_case, const OracleLibrary& library);

  pp_type result_type() const { return result_type_; }
  const Interface& interface() const { return interface_; }

  // Starts from the variables' initial values.
  pp_scalar call(Arguments& arguments, const Call& call) const;

 private:
  std::filesystem::path library_;
  std::string function_;
  pp_type result_type_ = PP_TYPE_VOID;
  Interface interface_;
};

}  // namespace pp::test
