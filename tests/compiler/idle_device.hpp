#pragma once

#include "language/harness/case_file.hpp"
#include "support/environment.hpp"

namespace pp::test {

// The device of compile_only_plugin.cpp, for one of a real plugin's targets.
class IdleDevice {
 public:
  IdleDevice(const std::string& plugin, const std::string& target, pp_tuning tuning = {});
  IdleDevice(const IdleDevice&) = delete;
  IdleDevice& operator=(const IdleDevice&) = delete;
  ~IdleDevice();

  // Empty if the plugin was built and has a compiler.
  std::string why_unusable() const;

  // Fails the test if a variant does not compile.
  void make_calls(const Case& test_case) const;

 private:
  ScopedEnv plugin_;
  ScopedEnv target_;
  pp_context* context_ = nullptr;
};

}  // namespace pp::test
