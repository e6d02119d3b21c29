#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <perfport/perfport.hpp>
#include <span>

#include "support/environment.hpp"
#include "support/files.hpp"

namespace pp::test {

inline std::filesystem::path emulator_dir() {
  return build_dir() / "tests/hip-emulator";
}

inline std::filesystem::path kernel_file(const char* name) {
  return source_dir() / "tests/hip/kernels" / name;
}

// With whichever ROCm the environment names.
inline std::string compile(const std::string& target, const std::string& source, uint32_t flags = 0,
                           const std::vector<const char*>& options = {}) {
  const Program program(Context(), {.struct_size = sizeof(pp_program_desc),
                                    .dialect = PP_DIALECT_HIP,
                                    .code = source.c_str(),
                                    .flags = flags,
                                    .options = options.data(),
                                    .option_count = options.size()});
  std::string binary;
  const auto keep = [](void* to, const char* bytes, size_t size) {
    static_cast<std::string*>(to)->assign(bytes, size);
  };
  check(pp_program_compile(program.get(), ("hip:" + target).c_str(), keep, &binary));
  return binary;
}

template <typename Action>
testing::AssertionResult fails(const Action& action, pp_status status, const std::string& words) {
  try {
    action();
  } catch (const Error& error) {
    if (error.status() == status && std::string(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "status " << error.status() << ": " << error.what();
  }
  return testing::AssertionFailure() << "it succeeded";
}

}  // namespace pp::test
