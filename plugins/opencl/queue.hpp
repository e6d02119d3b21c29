#pragma once

#include "driver.hpp"

namespace pp::opencl {

std::unique_ptr<sdk::Queue> create_queue(const Context& context);
std::unique_ptr<sdk::Event> create_event(bool timed);

}  // namespace pp::opencl
