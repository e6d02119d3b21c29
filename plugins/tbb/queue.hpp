#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::tbb {

// Work runs inside the call that enqueues it, so an event is only a reading of the clock.
std::unique_ptr<sdk::Queue> create_queue();
std::unique_ptr<sdk::Event> create_event();

}  // namespace pp::tbb
