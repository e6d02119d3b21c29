// A function's code that was compiled ahead of time: making it, and finding a device's.
#pragma once

#include <mutex>
#include <span>

#include "bundle/bundle.hpp"
#include "exec/handles.hpp"

namespace pp::compiler {

// `target` is as for pp_context_get_target.
Binary compile_binary(pp_context* context, const Program& program, const char* target);

class Binaries {
 public:
  struct Served {
    pp_device* device;
    bool has_compiler;
    const Binary* binary;
    ProgramHandle program;
  };

  // `all` are the module's, and outlive this.
  Binaries(pp_context* context, std::span<const Binary> all, const std::string& function);

  // The context's devices that can load one.
  std::span<const Served> served();
  const Served* find(const pp_device* device);

 private:
  const Binary* best_for(const pp_device_info& device) const;

  pp_context* context_;
  std::vector<const Binary*> own_;
  std::mutex mutex_;
  std::optional<std::vector<Served>> served_;
};

}  // namespace pp::compiler
