// Sends each launch to the device that was named for it, or else to the best one.
#pragma once

#include <perfport/split.h>

#include <span>

#include "kernel/kernel.hpp"

namespace pp::runtime {

class Site;

struct Placed {
  Device* device = nullptr;
  Site* site = nullptr;  // the launch's history, if it has one
};

// Chooses a device, brings the data there and enqueues the kernel. `is_replayed` says that most
// launches like this one will be part of a replay, which changes what they cost.
Placed launch_kernel(Kernel& kernel, const pp_launch_desc& desc, bool is_replayed = false);

void launch_piece(Kernel& kernel, const pp_launch_desc& desc,
                  std::span<const pp_piece_touch> touches);

// After one round of a loop was launched so: how many more may be replayed on the same devices,
// before placement wants to see another round. 0 while it is trying a device.
uint64_t rounds_before_review(std::span<const Placed> round);

// Counts rounds that are about to be replayed, and adds a receiver if their time is wanted.
void note_replay(std::span<const Placed> round, uint64_t rounds, Receivers& receivers);

}  // namespace pp::runtime
