// For choices that are made before any device is.
#pragma once

#include "schedule/choice.hpp"

namespace pp::compiler {

constexpr Target kTypicalCpu = {.is_cpu = true, .compute_units = 16, .cache_bytes = 32 << 20};
constexpr Target kTypicalGpu = {
    .compute_units = 128, .lanes_per_unit = 2048, .max_group_size = 256, .shared_bytes = 32 << 10};

}  // namespace pp::compiler
