// A plugin with made-up devices. Tests copy it, and the copy's file name chooses what it is:
//
//   gpu, alt       two routes to one card with its own memory; alt starts slower
//   far            another, slower card, with no pinned memory and no fp64
//   cpu, cpu2      two routes that work on host memory
//   c_gpu, c_cpu   gpu and cpu, but they compile and run real "c" code
//   duo            two equal cards, of which MOCK_VISIBLE lists those to show, as in "1,0"
//   portable       the same two, known only by their PCI addresses
//   short, long    gpu, with the structs of an older or a newer header
//   HOW_WHEN       gpu, but it ends the process: see misbehave
//
// Queues put work off until something waits for it, and fresh memory is poisoned, so a missing wait
// or transfer gives a wrong answer. Destroying what queued work uses aborts.
//
// MOCK_JOURNAL names a file that gets a line for each notable call. MOCK_COMPILER is the compiler's
// identity. MOCK_ABSENT, MOCK_BUSY, MOCK_NO_OPEN, MOCK_NO_COMPILER, MOCK_NO_COMPILE and
// MOCK_NO_MEMORY name a copy that fails so. control.hpp injects other failures.
#pragma once

#include <perfport/plugin.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "control.hpp"
#include "kernels.hpp"

struct pp_backend_memory {
  uint8_t* bytes;
  uint64_t size;
  bool owned;
};

struct pp_backend_function {
  pp_backend_module* module;
  std::string_view name;
  pp_c_entry entry = nullptr;
};

struct pp_backend_module {
  pp_backend_device* device;
  void* library = nullptr;
  std::map<std::string, pp_backend_function> functions;
};

namespace pp::test::mock {

struct Command {
  std::string_view name;
  pp_backend_function* function = nullptr;
  std::array<pp_backend_memory*, 8> memories{};
  std::array<uint8_t*, 8> bytes{};  // a copy's destination and source, or the bindings
  uint64_t size = 0;
  MockGeometry geometry{};
  std::vector<char> scalars;  // of real code
};

}  // namespace pp::test::mock

// A fixed ring, so that enqueuing allocates nothing.
struct pp_backend_queue {
  std::mutex mutex;
  std::array<pp::test::mock::Command, 64> ring;
  uint64_t queued = 0;
  uint64_t done = 0;
  bool faulted = false;
};

struct pp_backend_device {
  pp_backend_queue queue;
};

namespace pp::test::mock {

pp_status fail(pp_status status, const char* message);
bool is(std::string_view name);
bool runs_real_code();
bool is_named_by(const char* variable);
void journal(const char* event);

// Every function that can fail starts with this, and returns what is not PP_OK.
pp_status inject(std::string_view function, pp_backend_queue* queue = nullptr);
void count_live(int change);

// Crashes, aborts, hangs, exits or throws if the copy's name is "crash_", and so on, and `when`.
void misbehave(std::string_view when);

template <typename Uses>
void abort_if_queued(pp_backend_queue& queue, const Uses& uses) {
  const std::lock_guard lock(queue.mutex);
  for (uint64_t i = queue.done; i < queue.queued; ++i) {
    if (uses(queue.ring[i % queue.ring.size()])) {
      std::abort();
    }
  }
}

// A heap block of exactly `size` bytes that starts as `value` does, so that ASan sees an overrun.
template <typename T>
T* resized(T value, size_t size) {
  value.struct_size = size;
  void* block = std::memset(std::malloc(size), 0x77, size);
  return static_cast<T*>(std::memcpy(block, &value, std::min(size, sizeof value)));
}

pp_status enumerate(pp_device_sink sink, void* user);
// The cards that this copy shows, by index.
std::vector<int> visible_cards();
void add_memory_functions(pp_plugin& table);
void add_queue_functions(pp_plugin& table);
void add_event_functions(pp_plugin& table);
void add_code_functions(pp_plugin& table);

}  // namespace pp::test::mock
