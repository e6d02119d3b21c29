#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::webgpu {

std::unique_ptr<sdk::Device> open_device(uint32_t index);

}  // namespace pp::webgpu
