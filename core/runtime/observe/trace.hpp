// A context's events as Chrome trace JSON.
#pragma once

#include <string>

#include "observe/subscribers.hpp"

namespace pp::runtime {

// Throws if the file cannot be written.
void subscribe_trace(Subscribers& subscribers, const std::string& path);

}  // namespace pp::runtime
