// A time loop's round as a kernel of the core, one launch of which takes many steps.
#pragma once

#include <list>

#include "exec/provider.hpp"
#include "exec/slab_kernel.hpp"
#include "exec/stencil_code.hpp"
#include "stencil/time_loop.hpp"

namespace pp::compiler {

class StencilLoop final : public Provider {
 public:
  // `loops` are those of the calls. Throws Obstacle.
  StencilLoop(pp_context* context, const std::string& function,
              const std::vector<const Loop*>& loops, const std::vector<stencil::Call>& calls,
              std::span<const Binaries::Served> binaries);
  ~StencilLoop() override { close(); }

  const stencil::TimeLoop& time_loop() const { return time_loop_; }
  const Loop& loop() const { return loop_; }  // stands for it in a report

  // The same steps, for a team.
  split::SlabKernel& slabs();

  // Of a launch that takes these steps.
  Shape make_shape(int first_step, int64_t steps) const;

  std::string describe(const Shape& shape, pp_device* device) override;

 private:
  stencil::Job job_of(const Shape& shape) const;
  void provide_binary(const Shape& shape, pp_device* device, pp_plan_list* plans) override;
  void provide_source(const Shape& shape, pp_device* device, pp_plan_list* plans) override;
  void propose(const Shape& shape, pp_device* device, std::string_view wanted,
               pp_plan_list* plans) override;

  pp_context* context_;
  pp_fp_mode fp_;
  std::vector<pp_capability> requirements_;
  stencil::TimeLoop time_loop_;
  Loop loop_;
  std::span<const Binaries::Served> binaries_;
  std::vector<pp_touch> touches_;
  pp_work work_{};  // of a step
  stencil::Code code_;

  std::mutex mutex_;
  std::unique_ptr<split::SlabKernel> slabs_;
  std::map<std::pair<uint64_t, pp_device*>, stencil::Tiling> stored_;  // what serves a shape
};

// A function's recent ones. Any thread may use it.
class StencilLoops {
 public:
  struct Verdict {
    std::shared_ptr<StencilLoop> loop;
    std::string obstacle;  // if there is none
  };

  Verdict find(const std::vector<uint64_t>& key, const std::function<Verdict()>& make);

 private:
  std::mutex mutex_;
  std::list<std::pair<std::vector<uint64_t>, Verdict>> recent_;
};

}  // namespace pp::compiler
