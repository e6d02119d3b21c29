// A function's code that was compiled ahead of time: making it, and finding a device's.
#pragma once

#include <atomic>
#include <mutex>
#include <span>

#include "bundle/bundle.hpp"
#include "support/handles.hpp"

namespace pp::compiler {

// Each program for each target, on several threads. Targets are as for pp_context_get_target.
std::vector<Binary> compile_binaries(pp_context* context,
                                     const std::vector<const Program*>& programs,
                                     const std::vector<std::string>& targets);

class Binaries {
 public:
  struct Served {
    pp_device* device;
    bool lists_compiler;
    const Binary* binary;
    ProgramHandle program;
  };

  // `all` are the module's, and outlive this.
  Binaries(pp_context* context, std::span<const Binary> all, const std::string& function);

  // The context's devices that can load one.
  std::span<const Served> served();
  const Served* find(const pp_device* device);

  bool can_compile(const Served& device) const { return device.lists_compiler && !distrusted_; }
  // After a failure to compile.
  void distrust_compilers() { distrusted_ = true; }

 private:
  const Binary* best_for(const pp_device_info& device) const;

  pp_context* context_;
  std::vector<const Binary*> own_;
  std::atomic<bool> distrusted_ = false;
  std::mutex mutex_;
  std::optional<std::vector<Served>> served_;
};

}  // namespace pp::compiler
