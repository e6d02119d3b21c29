#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::tbb {

std::vector<sdk::Description> describe_devices();

}  // namespace pp::tbb
