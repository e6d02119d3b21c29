// A derived loop, with its kernels and what has been decided about its recent shapes.
#pragma once

#include <array>

#include "exec/kernel.hpp"
#include "fusion/derive.hpp"

namespace pp::compiler {

// For one pattern of aliasing.
struct Specialised {
  Sharing sharing;
  std::unique_ptr<Kernel> kernel;
};

class Derived : public DerivedLoop {
 public:
  Derived(const Program& program, const Derivation& how)
      : DerivedLoop(derive_loop(program, how)), derivation(how) {}

  Derivation derivation;
  std::vector<Specialised> kernels;  // under its executable's lock

  // Why it will not do for the shape, or "". Null if that is not known.
  std::shared_ptr<const std::string> find_verdict(const Shape& shape, const pp_device* pinned) {
    const std::lock_guard lock(mutex_);
    for (const Verdict& verdict : verdicts_) {
      if (verdict.shape == shape.id && verdict.pinned == pinned) {
        return verdict.why;
      }
    }
    return nullptr;
  }

  std::shared_ptr<const std::string> add_verdict(const Shape& shape, const pp_device* pinned,
                                                 std::string why) {
    const std::lock_guard lock(mutex_);
    Verdict& oldest = verdicts_[added_++ % verdicts_.size()];
    oldest = {shape.id, pinned, std::make_shared<const std::string>(std::move(why))};
    return oldest.why;
  }

 private:
  struct Verdict {
    uint64_t shape = 0;
    const pp_device* pinned = nullptr;
    std::shared_ptr<const std::string> why;
  };

  std::mutex mutex_;
  std::array<Verdict, 16> verdicts_;
  size_t added_ = 0;
};

}  // namespace pp::compiler
