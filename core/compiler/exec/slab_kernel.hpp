// A stencil's passes over ranges of planes, as a kernel of the core. Its arguments are, for each
// field, where the pass reads it and where the pass writes it.
#pragma once

#include "exec/provider.hpp"
#include "exec/range.hpp"
#include "exec/stencil_code.hpp"
#include "stencil/candidates.hpp"

namespace pp::compiler::split {

inline size_t argument_of(int field, bool is_output) {
  return 2 * static_cast<size_t>(field) + (is_output ? 1 : 0);
}

class SlabKernel final : public Provider {
 public:
  // Of the job, only the stencil matters. `step` is the work of one step on the whole grid.
  SlabKernel(pp_context* context, const std::string& name, const stencil::Job& job, pp_fp_mode fp,
             const std::vector<pp_capability>& requirements, const pp_work& step);
  ~SlabKernel() override { close(); }

  const stencil::Job& job() const { return job_; }
  const std::vector<pp_capability>& requirements() const { return requirements_; }
  pp_work work_of(int64_t depth, int64_t planes) const;

  // `pass` is a job of one pass, on a slab.
  const stencil::SlabTilings& find_tilings(const stencil::Job& pass, pp_device* device);

  // `origins` are those of the arguments. The shape has no touches.
  Shape make_shape(const stencil::Job& pass, const Range& planes,
                   const std::vector<int64_t>& origins);

  std::string describe(const Shape& shape, pp_device* device) override;

 private:
  stencil::Job pass_of(const Shape& shape) const;
  void offer(const Shape& shape, const stencil::Tiling& tiling, bool regroups, pp_device* device,
             pp_plan_list* plans);

  void provide_binary(const Shape& shape, pp_device* device, pp_plan_list* plans) override {
    provide_source(shape, device, plans);
  }
  void provide_source(const Shape& shape, pp_device* device, pp_plan_list* plans) override;
  void propose(const Shape& shape, pp_device* device, std::string_view wanted,
               pp_plan_list* plans) override;

  stencil::Job job_;
  pp_fp_mode fp_;
  std::vector<pp_capability> requirements_;
  pp_work step_;
  stencil::Code code_;

  std::mutex mutex_;
  std::map<std::tuple<pp_device*, int, int64_t, int64_t>, stencil::SlabTilings> tilings_;
  std::map<std::vector<int64_t>, uint64_t> ids_;  // of shapes, by key
  uint64_t shapes_made_ = 0;
};

}  // namespace pp::compiler::split
