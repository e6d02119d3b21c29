#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::cuda {

std::vector<sdk::Description> describe_devices();

}  // namespace pp::cuda
