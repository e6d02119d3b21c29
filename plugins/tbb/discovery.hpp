#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::tbb {

std::vector<sdk::Description> describe_devices();
sdk::Description describe_target(const std::string& target);

}  // namespace pp::tbb
