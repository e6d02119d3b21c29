#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::webgpu {

std::vector<sdk::Description> describe_devices();

}  // namespace pp::webgpu
