#include "hip/emulator/groups.hpp"

#include <ucontext.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>

namespace pp::emulator {
namespace {

constexpr size_t kMaxLanes = 1024;
constexpr size_t kStackBytes = 256 << 10;

// Where a lane waits.
struct Stop {
  enum { End, Barrier, Shuffle } kind = End;
  int line = 0;
  int distance = 0;

  bool operator==(const Stop&) const = default;
};

// swapcontext makes a system call, which would be nearly all of the time.
using Jump = void* [5];

struct Fiber {
  Jump resume;
  bool is_parked = false;  // between kernels
  Extent thread;
  Stop stop;
  unsigned long long value;
};

Fiber fibers[kMaxLanes];
alignas(64) char stacks[kMaxLanes][kStackBytes];
Jump scheduler;
Fiber* running;
const Kernel* running_kernel;
void** running_arguments;

[[noreturn, gnu::noinline]] void jump(Jump target) {
  __builtin_longjmp(target, 1);
}

[[gnu::noinline]] void wait_at(Stop stop) {
  running->stop = stop;
  if (__builtin_setjmp(running->resume) == 0) {
    jump(scheduler);
  }
}

void lane_main() {
  for (;;) {
    running_kernel->run(running_arguments);
    running->is_parked = true;
    wait_at({});
  }
}

// Runs a lane to its next stop. One that an error left in the middle of a kernel starts afresh.
[[gnu::noinline]] void step(Fiber& fiber, bool is_first) {
  running = &fiber;
  running_kernel->lane->thread = fiber.thread;
  if (__builtin_setjmp(scheduler) != 0) {
    return;
  }
  if (!is_first || fiber.is_parked) {
    fiber.is_parked = false;
    jump(fiber.resume);
  }
  ucontext_t start;
  getcontext(&start);
  start.uc_stack = {.ss_sp = stacks[&fiber - fibers], .ss_size = kStackBytes};
  makecontext(&start, lane_main, 0);
  setcontext(&start);
}

Stop common_stop(std::span<const Fiber> lanes) {
  for (const Fiber& lane : lanes) {
    if (lane.stop != lanes[0].stop) {
      const Stop& stop = lanes[0].stop.kind == Stop::End ? lane.stop : lanes[0].stop;
      throw std::runtime_error(std::string("not all lanes reach the ") +
                               (stop.kind == Stop::Shuffle ? "shuffle" : "barrier") + " at line " +
                               std::to_string(stop.line));
    }
  }
  return lanes[0].stop;
}

void run_wavefront(std::span<Fiber> lanes, bool is_first) {
  for (;; is_first = false) {
    // Backwards, since code that counts on an order mostly counts on the first lane leading.
    for (size_t i = lanes.size(); i-- > 0;) {
      step(lanes[i], is_first);
    }
    const Stop stop = common_stop(lanes);
    if (stop.kind != Stop::Shuffle) {
      return;
    }
    for (size_t i = 0; i < lanes.size(); ++i) {
      const size_t partner = i ^ static_cast<size_t>(stop.distance);
      if (partner >= lanes.size()) {
        throw std::runtime_error("the shuffle at line " + std::to_string(stop.line) +
                                 " leaves a wavefront of " + std::to_string(lanes.size()));
      }
      if (i < partner) {
        std::swap(lanes[i].value, lanes[partner].value);
      }
    }
  }
}

// Wavefronts go first to last or last to first, by turns.
void run_group(std::span<Fiber> lanes, size_t wavefront, bool backwards) {
  std::fill(running_kernel->shared_begin, running_kernel->shared_end, '\x7b');
  const size_t count = (lanes.size() + wavefront - 1) / wavefront;
  bool is_first = true;
  do {
    for (size_t turn = 0; turn < count; ++turn) {
      const size_t first = (backwards ? count - 1 - turn : turn) * wavefront;
      run_wavefront(lanes.subspan(first, std::min(wavefront, lanes.size() - first)), is_first);
    }
    is_first = false;
  } while (common_stop(lanes).kind == Stop::Barrier);
}

Extent position(size_t number, Extent extent) {
  return {static_cast<unsigned>(number % extent.x),
          static_cast<unsigned>(number / extent.x % extent.y),
          static_cast<unsigned>(number / extent.x / extent.y)};
}

size_t volume(Extent extent) {
  return size_t{extent.x} * extent.y * extent.z;
}

}  // namespace

void run_groups(const Kernel& kernel, void** arguments, Extent grid, Extent group, int wavefront) {
  running_kernel = &kernel;
  running_arguments = arguments;
  *kernel.lane = {.block_size = group,
                  .grid_size = grid,
                  .barrier =
                      [](int line) {
                        wait_at({Stop::Barrier, line});
                      },
                  .shuffle =
                      [](unsigned long long value, int distance, int line) {
                        running->value = value;
                        wait_at({Stop::Shuffle, line, distance});
                        return running->value;
                      }};
  const std::span lanes(fibers, volume(group));
  for (size_t i = 0; i < lanes.size(); ++i) {
    lanes[i].thread = position(i, group);
  }
  for (size_t number = 0; number < volume(grid); ++number) {
    kernel.lane->block = position(number, grid);
    run_group(lanes, wavefront, number % 2 != 0);
  }
}

}  // namespace pp::emulator
