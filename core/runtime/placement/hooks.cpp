#include "placement/hooks.hpp"

#include "memory/buffer.hpp"
#include "placement/placement.hpp"

namespace pp::runtime {

void note_transfer(Device& device, Direction direction, uint64_t bytes, double seconds) noexcept {
  device.context().placement().amend(device, [&](Calibration& known) {
    (direction == Direction::kUpload ? known.upload : known.download)
        .add(static_cast<double>(bytes), seconds);
  });
}

// Before the devices are known there has been no launch, and they must not be probed for this.
void note_host_arrival(Context& context) {
  if (context.has_discovered() && context.placement().is_clocking()) {
    context.placement().planner()->note_arrival();
  }
}

void note_host_access(Buffer& buffer, pp_access access, uint64_t bytes) {
  if (!buffer.context().has_discovered()) {
    return;
  }
  const auto planner = buffer.context().placement().planner();
  if (reads(access)) {
    planner->note_host_read(buffer.trail(), static_cast<double>(bytes), Flow::Kind::kHostAccess);
  }
  if (writes(access)) {
    planner->note_host_write(buffer.trail(), static_cast<double>(bytes));
  }
}

void note_host_wait(Context& context) {
  context.placement().planner()->note_wait(Wait::kForAll);
}

void note_return(Buffer& buffer) {
  if (Trail& trail = buffer.trail(); trail.major.tick != 0) {
    buffer.context().placement().planner()->note_host_read(trail, trail.major.bytes,
                                                           Flow::Kind::kLoan);
  }
}

}  // namespace pp::runtime
