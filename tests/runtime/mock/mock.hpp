// A plugin with made-up devices. Tests copy it, and the copy's file name chooses what it is:
//
//   gpu, alt       two routes to one card with its own memory; alt starts slower
//   far            another, slower card, with no pinned memory, fp64, event_query or
//                  function_describe
//   cpu, cpu2      two routes that work on host memory
//   c_gpu, c_cpu   gpu and cpu, but they compile and run real "c" code
//   duo            two equal cards, of which MOCK_VISIBLE lists those to show, as in "1,0"
//   portable       the same two, known only by their PCI addresses
//   short, long    gpu, with the structs of an older or a newer header
//   HOW_WHEN       gpu, but it ends the process: see misbehave
//
// Each queue puts its work off until something waits for it, and a wait runs only what it must.
// Fresh memory is poisoned. So a missing wait, between queues too, or a missing transfer gives a
// wrong answer. Destroying what queued work uses aborts, as do other breaches of plugin.h's rules.
// Time is made up: see control.hpp. Only gpu and c_gpu have graphs, and share memory and streams.
//
// MOCK_JOURNAL names a file that gets a line for each notable call, among them "queue wait", "graph
// create", "graph update" and "graph launch". MOCK_COMPILER is the compiler's identity.
// MOCK_ABSENT, MOCK_BUSY, MOCK_NO_OPEN, MOCK_NO_COMPILER, MOCK_NO_COMPILE and
// MOCK_NO_MEMORY name a copy that fails so. control.hpp injects other failures.
#pragma once

#include <perfport/plugin.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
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
  bool on_card = false;
  bool imported = false;  // and so may be freed under queued work
};

struct pp_backend_function {
  pp_backend_module* module;
  std::string_view kind;  // "real", or an entry of kernels.hpp
  std::string_view name;
  pp_c_entry entry = nullptr;
};

struct pp_backend_module {
  pp_backend_device* device;
  void* library = nullptr;
  std::string_view source;
  std::map<std::string, pp_backend_function> functions;
};

namespace pp::test::mock {

constexpr size_t kMaxBindings = 16;

struct Command {
  std::string_view kind;
  pp_backend_function* function = nullptr;
  std::array<pp_backend_memory*, kMaxBindings> memories{};
  std::array<uint8_t*, kMaxBindings> bytes{};  // a copy's destination and source, or the bindings
  uint64_t size = 0;                           // bytes, lanes, or the position to wait for
  uint32_t group_size = 0;
  MockGeometry geometry{};
  pp_backend_queue* awaited = nullptr;
  const void* graph = nullptr;
  alignas(8) std::array<char, PP_MAX_SCALAR_BYTES> scalars{};  // of real code
};

using Uses = std::function<bool(const Command&)>;

}  // namespace pp::test::mock

// A fixed ring, so that enqueuing allocates nothing.
struct pp_backend_queue {
  pp_backend_device* device = nullptr;
  size_t index = 0;
  bool destroyed = false;
  std::array<pp::test::mock::Command, 64> ring;
  uint64_t queued = 0;
  uint64_t done = 0;
  double seconds = 0;  // of all that was queued
  pp::test::QueuePositions after{};
};

struct pp_backend_device final : pp::test::MockDriver {
  void copy(void* stream, uint8_t* out, uint8_t* in, uint64_t size) override;
  bool finish(void* stream) override;

  int card = 0;
  std::mutex mutex;  // guards the rest, and the queues and events
  std::vector<std::unique_ptr<pp_backend_queue>> queues;
  pp_backend_queue* default_stream = nullptr;
  std::vector<struct pp_backend_graph*> graphs;
  pp::test::QueuePositions awaited{};  // by the host
  uint64_t draws = 0;
  bool faulted = false;
};

namespace pp::test::mock {

MockControl* control();
const std::string& own_name();
pp_status fail(pp_status status, const char* message);
bool is(std::string_view name);
bool runs_real_code();
bool is_named_by(const char* variable);
void journal(const char* event);

// Every function that can fail starts with this, and returns what is not PP_OK.
pp_status inject(std::string_view function, pp_backend_queue* queue = nullptr);
void count_live(int change);
// Aborts, unless the control keeps misuse. Call it with no lock held.
void misuse(const char* what);

template <typename T>
pp_status hand_out(T* object, T** result) {
  *result = object;
  count_live(1);
  return PP_OK;
}

// What this copy says of its devices.
struct Rates {
  int64_t bytes_per_second;
  int64_t link_bytes_per_second;
  int64_t launch_ns;
};
Rates stated_rates();

// Crashes, aborts, hangs, exits or throws if the copy's name is "crash_", and so on, and `when`.
void misbehave(std::string_view when);

pp_status make_command(const pp_dispatch& dispatch, Command& command);
// Needs the device's lock. NULL if it has too many.
pp_backend_queue* add_queue(pp_backend_device& device);
pp_status finish_queue(pp_backend_queue& queue);
// Makes `queue` wait for all that is in `other` now.
pp_status follow(pp_backend_queue& queue, pp_backend_queue& other);
void enqueue(pp_backend_queue& queue, const Command& command);
// Before an object is destroyed. It is misuse if queued work uses it, and graphs that do are stale.
void retire(pp_backend_device& device, const char* complaint, const Uses& uses);
void mark_stale_graphs(pp_backend_device& device, const Uses& uses);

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
const void* graph_functions();
const void* interop_functions();

}  // namespace pp::test::mock
