#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::hip {

std::vector<sdk::Description> describe_devices();

}  // namespace pp::hip
