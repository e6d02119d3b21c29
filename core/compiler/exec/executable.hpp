// A checked function, with the kernels that its calls have needed so far.
#pragma once

#include <mutex>

#include "exec/kernel.hpp"

namespace pp::compiler {

class Executable {
 public:
  Executable(pp_context* context, Function function, pp_fp_mode fp,
             std::span<const Binary> binaries);

  pp_context* context() const { return context_; }  // may be null
  const Program& program() const { return program_; }
  Binaries& binaries() { return binaries_; }
  bool writes(const Variable& parameter) const { return written_.contains(parameter); }

  Kernel& kernel(int loop, const Sharing& sharing, bool is_parallel);

  // Small buffers that a call holds while it runs. They are kept because a device takes longer to
  // allocate one than to run a short loop.
  struct Workspace {
    BufferHandle results;
    BufferHandle cells;    // takes its place if the device also reads it, perhaps with atomics
    BufferHandle nothing;  // stands in for empty arrays
  };
  Workspace take_workspace();
  void return_workspace(Workspace workspace);

 private:
  struct Specialised {
    Sharing sharing;
    std::unique_ptr<Kernel> kernel;
  };

  pp_context* context_;
  Program program_;
  VariableSet written_;
  Binaries binaries_;

  std::mutex mutex_;
  std::vector<std::vector<Specialised>> kernels_;  // for each loop
  std::vector<Workspace> workspaces_;
};

}  // namespace pp::compiler
