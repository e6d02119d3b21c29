// A whole plugin, to copy. Its device has memory of its own, and runs the "c" dialect on one thread
// of the host. Each comment that starts with DRIVER marks the place for a real driver's call.
#pragma once

#include <perfport/sdk/backend.hpp>

namespace skeleton {

namespace sdk = pp::sdk;

constexpr int64_t kMemoryBytes = int64_t{2} << 30;

// What a module gives a queue to launch.
struct Function final : sdk::Function {
  // DRIVER: add what it knows of the kernel's registers, shared memory and occupancy.
  pp_resources describe(uint32_t /*group_size*/) override { return {.max_group_size = 1}; }

  pp_c_entry entry = nullptr;  // DRIVER: its handle for a kernel
};

// device.cpp
std::unique_ptr<sdk::Device> open_device(uint32_t index);

// queue.cpp
std::unique_ptr<sdk::Queue> make_queue();
std::unique_ptr<sdk::Event> make_event();

// code.cpp
std::string compiler_identity(const std::string& target);
std::string compile(const sdk::CompileRequest& request);
std::unique_ptr<sdk::Module> load_module(std::string_view binary);

}  // namespace skeleton
