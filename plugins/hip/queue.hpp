#pragma once

#include "driver.hpp"

namespace pp::hip {

std::unique_ptr<sdk::Queue> create_queue(const Context& context);
std::unique_ptr<sdk::Event> create_event(const Context& context, bool timed);

}  // namespace pp::hip
