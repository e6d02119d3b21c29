// What the tuning of all a context's kernels shares.
#pragma once

namespace pp::runtime {

class Context;

class Tuners {
 public:
  explicit Tuners(Context& /*context*/) {}
};

}  // namespace pp::runtime
