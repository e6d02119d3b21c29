// Stencil jobs as plans of the core, with the programs that those have needed so far.
#pragma once

#include <mutex>
#include <set>

#include "exec/binaries.hpp"
#include "stencil/job.hpp"

namespace pp::compiler::stencil {

// Any thread may use it. `arguments` counts the launch's, which start with the chain's bindings.
class Code {
 public:
  Code(pp_context* context, pp_fp_mode fp, size_t arguments)
      : context_(context), fp_(fp), arguments_(arguments) {}

  // Adds the likeliest plan, and gives false if there is none.
  bool provide(const Job& job, pp_device* device, pp_plan_list* plans);
  // Adds the others, or only the one that is `wanted`. Gives false as `provide` does.
  bool propose(const Job& job, pp_device* device, std::string_view wanted, pp_plan_list* plans);
  // Adds a plan of code that was compiled ahead of time. Throws Obstacle if there is none.
  Tiling provide_stored(const Job& job, const Binaries::Served& served, pp_plan_list* plans) const;

  // The plan of that name, or the likeliest for an empty one; as in Provider::describe.
  static std::optional<std::string> describe(const Job& job, pp_device* device,
                                             std::string_view name);

  struct Entry {
    pp_program* program = nullptr;
    std::string name;
  };

  // It points into its arguments.
  static pp_step make_step(const Entry& entry, const Dispatch& dispatch,
                           const std::vector<uint32_t>& slots);

  // Makes it if need be.
  Entry find_entry(const Grid& grid, const Prepared& prepared, const Tiling& tiling,
                   const Layout& layout, pp_device* device);

 private:
  using Finder = std::function<Entry(const Prepared&, const Layout&)>;

  void offer(const Job& job, const Tiling& tiling, bool regroups, pp_device* device,
             pp_plan_list* plans);
  void add_plan(const Job& job, const Tiling& tiling, bool regroups, pp_device* device,
                const Finder& find, pp_plan_list* plans) const;
  bool compiles_extents_in(const Grid& grid);

  pp_context* context_;
  pp_fp_mode fp_;
  size_t arguments_;

  std::mutex mutex_;
  std::map<std::string, ProgramHandle> programs_;
  std::set<Extents> fixed_;
};

// How it runs, in words.
std::string describe_job(const Job& job, const Tiling& tiling);

}  // namespace pp::compiler::stencil
