// A nest as a kernel of the core, which provides its variants.
#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "bundle/match.hpp"
#include "exec/provider.hpp"
#include "exec/stencil_code.hpp"
#include "restructure/course.hpp"

namespace pp::compiler {

// A device that can load one of the function's binaries, and this nest's part of it, if any.
struct Precompiled {
  const Binaries::Served* served;
  const StoredNest* nest;
};

class Kernel final : public Provider {
 public:
  Kernel(pp_context* context, Nest nest, const std::string& name,
         std::vector<Precompiled> precompiled, bool is_slice = false);
  ~Kernel() override { close(); }

  const Nest& nest() const { return nest_; }

  // The kernel of make_slice, for a parallel nest.
  Kernel& slice();

  // `inputs` are the values of the nest's.
  std::shared_ptr<const Shape> find_shape(const std::vector<Scalar>& inputs,
                                          const std::vector<ArrayArgument>& arrays,
                                          const Doubts& doubts, bool may_span);

  std::string describe(const Shape& shape, pp_device* device) override;

 private:
  struct Variant {
    pp_device* device;
    const Nest* nest;  // the kernel's own, or a piece of an arrangement
    Choice choice;
    Recipe recipe;
    ProgramHandle program;
    bool is_rival = false;  // only tuning has asked for it
  };

  struct Stored {
    Course course;
    std::vector<Match> matches;  // for each leg
  };

  Variant* find_variant(pp_device* device, const Leg& leg);  // under the lock
  const Variant* find_code(pp_device* device, const Leg& leg, bool is_rival);
  void offer(pp_device* device, const Course& course, bool is_rival, pp_plan_list* plans);
  Situation situate(const Shape& shape, pp_device* device, const Target& target);
  std::optional<Stored> find_stored(const Shape& shape, pp_device* device, const Target& target,
                                    bool may_check) const;
  void consult_binaries(Shape& shape) const;

  void provide_binary(const Shape& shape, pp_device* device, pp_plan_list* plans) override;
  void provide_source(const Shape& shape, pp_device* device, pp_plan_list* plans) override;
  void propose(const Shape& shape, pp_device* device, std::string_view wanted,
               pp_plan_list* plans) override;

  pp_context* context_;
  Nest nest_;
  std::vector<Precompiled> precompiled_;
  stencil::Code stencil_code_;

  std::mutex mutex_;
  Shapes shapes_;
  std::unique_ptr<Kernel> slice_;
  std::deque<Variant> variants_;
  std::set<pp_device*> refused_binary_;
};

}  // namespace pp::compiler
