// Work on parts of buffers that needs no kernel.
#pragma once

#include "kernel/arguments.hpp"

namespace pp::runtime {

// Brings the data too, if the argument reads it.
void hold_window(Device& device, const Argument& argument);

void copy_window(Device& device, const Argument& destination, const Argument& source);

}  // namespace pp::runtime
