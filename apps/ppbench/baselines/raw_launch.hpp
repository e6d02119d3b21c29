// The baselines of the launch suite: the `empty` kernel, given straight to the device's driver.
#pragma once

#include <memory>

#include "harness/runtime.hpp"
#include "harness/sources.hpp"
#include "harness/timing.hpp"

namespace pp::bench {

enum class Wait { kNever, kEachLaunch };

// Enough launches to dwarf the clock's cost, and too few to fill a driver's queue.
constexpr int kBatchLaunches = 100;

// The seconds that a batch takes. It calls launch(0), except that the last is launch(mark).
template <typename Launch, typename Finish>
double time_batch(Wait wait, int mark, Launch launch, Finish finish) {
  const double seconds = seconds_of([&] {
    for (int i = 1; i <= kBatchLaunches; ++i) {
      launch(i == kBatchLaunches ? mark : 0);
      if (wait == Wait::kEachLaunch) {
        finish();
      }
    }
  });
  finish();
  return seconds;
}

// Launches one lane, with three buffers and a scalar that it passes each time.
class Launcher {
 public:
  virtual ~Launcher() = default;
  virtual const char* name() const = 0;
  virtual double time(Wait wait, int mark) = 0;
  // The latest mark that the kernel left.
  virtual int read_mark() = 0;
};

Source empty_kernel(const Device& device);
// The same for core.h, still without variants.
apps::Kernel create_empty_kernel(pp_context* context);

std::unique_ptr<Launcher> make_raw_launcher(const Device& device);
std::unique_ptr<Launcher> make_opencl_launcher(const Device& device);

}  // namespace pp::bench
