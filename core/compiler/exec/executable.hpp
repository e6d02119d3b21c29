// A checked function, with the kernels that its calls have needed so far.
#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include "exec/derived.hpp"
#include "exec/stencil_loop.hpp"
#include "exec/variables.hpp"

namespace pp::compiler {

class Primitives;

class Executable {
 public:
  Executable(pp_context* context, Function function, pp_fp_mode fp,
             std::span<const Binary> binaries, Variables& variables, Primitives& primitives,
             bool is_prepared = false);

  // The same function of the same module, with another body, which has been through `prepare`.
  std::unique_ptr<Executable> with_body(Block body) const;

  pp_context* context() const { return context_; }  // may be null
  const Program& program() const { return program_; }
  Binaries& binaries() { return binaries_; }
  bool writes(const Variable& parameter) const { return written_.contains(parameter); }

  Primitives& primitives() const { return primitives_; }
  Variables& variables() const { return variables_; }
  std::span<Variables::State* const> states() const { return states_; }  // of each of its globals
  const VariableSet& outputs() const { return outputs_; }  // its result, and the globals it assigns
  bool assigns(const Variable& global) const { return outputs_.contains(global); }
  bool reads_at_start(const Variable& global) const { return inputs_.contains(global); }

  Kernel& kernel(int loop, const Sharing& sharing, bool is_parallel);
  Kernel& kernel(Derived& derived, const Sharing& sharing);
  Derived& derive(const Derivation& derivation);
  StencilLoops& stencil_loops() { return stencil_loops_; }

  // Where placement last put the loop, if the program has cells.
  std::atomic<pp_device*>& latest_device(int loop) { return latest_devices_[loop]; }

  // Small buffers that a call holds while it runs. They are kept because a device takes longer to
  // allocate one than to run a short loop.
  struct Workspace {
    BufferHandle results;
    BufferHandle slots;    // takes its place if the device also reads it, perhaps with atomics
    BufferHandle nothing;  // stands in for empty arrays
    BufferHandle scalars;  // the program's cells, once they are needed

    // The scratch of a stencil that CPUs share, whose pages would take long to fault in again.
    std::map<std::array<int, 4>, BufferHandle> shelves;
  };
  Workspace take_workspace();
  void return_workspace(Workspace workspace);

 private:
  Kernel& specialise(std::vector<Specialised>& kernels, int number, const Loop& outlined,
                     const Sharing& sharing, bool is_parallel);

  pp_context* context_;
  Program program_;
  VariableSet written_;
  std::span<const Binary> stored_;
  Binaries binaries_;
  Variables& variables_;
  Primitives& primitives_;
  std::vector<Variables::State*> states_;
  VariableSet outputs_;
  VariableSet inputs_;

  std::mutex mutex_;
  std::vector<std::vector<Specialised>> kernels_;  // for each loop
  std::vector<std::list<Derived>> derived_;        // by first loop
  std::vector<std::atomic<pp_device*>> latest_devices_;
  std::vector<Workspace> workspaces_;
  StencilLoops stencil_loops_;
};

}  // namespace pp::compiler
