// The application's buffers and queues.
#pragma once

#include "driver.hpp"

namespace pp::opencl {

// Checks a range of a buffer. That of a sub-buffer is named by its parent.
pp_foreign_place locate_buffer(const Context& context, cl_mem buffer, uint64_t offset,
                               uint64_t size);

// Later work in `later` waits for what is in `earlier`. Between two contexts, the host waits.
void order_queues(cl_command_queue earlier, cl_command_queue later);

}  // namespace pp::opencl
