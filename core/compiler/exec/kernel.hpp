// A nest as a kernel of the core, which provides its variants.
#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "bundle/match.hpp"
#include "exec/shapes.hpp"
#include "restructure/course.hpp"

namespace pp::compiler {

// A device that can load one of the function's binaries, and this nest's part of it, if any.
struct Precompiled {
  const Binaries::Served* served;
  const StoredNest* nest;
};

class Kernel {
 public:
  Kernel(pp_context* context, Nest nest, std::string name, std::vector<Precompiled> precompiled);

  const Nest& nest() const { return nest_; }

  // `inputs` are the values of the nest's.
  std::shared_ptr<const Shape> find_shape(const std::vector<Scalar>& inputs,
                                          const std::vector<ArrayArgument>& arrays,
                                          const Doubts& doubts);

  // Completes a launch of this shape, which must outlive it, and gives the kernel to launch.
  pp_kernel* prepare(const Shape& shape, pp_launch_desc& launch) const;

  // The core's variants for a shape that the device has served lately.
  void list_variants(const Shape& shape, pp_device* device, pp_variant_fn visit, void* user) const;

  std::string describe(const Shape& shape, pp_device* device);

  // Of the timed launches since this was last asked.
  double take_seconds(pp_device* device);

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

  template <void (Kernel::*kProvide)(const Shape&, pp_device*, pp_plan_list*)>
  void add_provider(bool proposes);
  void provide_binary(const Shape& shape, pp_device* device, pp_plan_list* plans);
  void provide_source(const Shape& shape, pp_device* device, pp_plan_list* plans);
  void propose(const Shape& shape, pp_device* device, const char* wanted, pp_plan_list* plans);
  std::string find_variant_in_use(const Shape& shape, pp_device* device) const;

  pp_context* context_;
  Nest nest_;
  std::string name_;
  std::vector<Precompiled> precompiled_;

  std::mutex mutex_;
  Shapes shapes_{nest_};
  std::deque<Variant> variants_;
  std::set<pp_device*> refused_binary_;
  std::unordered_map<pp_device*, double> seconds_taken_;
  KernelHandle handle_;  // goes first, and waits for the threads that call `propose`
};

}  // namespace pp::compiler
