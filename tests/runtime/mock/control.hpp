// How a test steers the mock plugin and sees what it did. Runtime::start_controlled attaches one.
//
//   injection                    fails any call
//   seed                         interleaves the queues at random
//   clock                        makes up the time that each piece of work takes
//   describe                     makes up a function's resources
//   keeps_work, work             lists what was enqueued; may_overlap compares two entries
//   hold_compiles                stops `compile` until release_compiles
//   live_objects, peak_bytes     count what was handed out
#pragma once

#include <perfport/base.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels.hpp"

namespace pp::test {

// What else fails after the chosen call.
enum class Reach : uint8_t { kNothing, kThatFunction, kThatPlugin };

// The order of calls varies with buffers' addresses, so each function's are counted apart.
struct Injection {
  std::string_view function;
  int call = 0;  // from 0, over all the copies that share the control
  pp_status status = PP_OK;
  Reach reach = Reach::kNothing;
};

// A count of commands for each queue of a device.
using QueuePositions = std::array<uint64_t, 16>;

// One piece of work, as it is enqueued. Its strings live as long as the process.
struct MockWork {
  std::string_view plugin;  // the copy's name, such as "c_gpu"
  std::string_view entry;   // or "upload", "download", "copy", "fill" or "native"
  std::string_view source;  // of a dispatch's program, unless that is real code
  uint64_t lanes = 0;       // or the bytes that are copied or filled
  uint32_t group_size = 0;
  MockScalars scalars;
  bool in_graph = false;
  double seconds = 0;  // the copy's launch cost, plus the bytes over its stated bandwidth

  // Not yet set when `clock` sees it.
  const void* device = nullptr;
  size_t queue = 0;
  QueuePositions after{};  // itself, and all that precedes it by a queue's or the host's wait
};

// Whether two pieces of one device's work were on different queues, with no wait between them.
inline bool may_overlap(const MockWork& a, const MockWork& b) {
  return a.device == b.device && a.after[b.queue] < b.after[b.queue] &&
         b.after[a.queue] < a.after[a.queue];
}

struct MockControl {
  // Holds each compile whose source contains `part`. Release them before the context goes.
  void hold_compiles(std::string part = "") {
    const std::lock_guard lock(mutex);
    held_source = std::move(part);
  }
  bool has_held_compiles() {
    const std::lock_guard lock(mutex);
    return held_compiles > 0;
  }
  void await_held_compiles(int count) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return held_compiles >= count; });
  }
  void release_compiles() {
    const std::lock_guard lock(mutex);
    held_source.reset();
    changed.notify_all();
  }

  // Set these while no other thread is in the plugin.
  Injection injection;
  uint64_t seed = 0;      // 0: a queue runs only what a wait needs
  int early_queries = 1;  // how often event_query says "not yet" before the work runs
  // Called as work is enqueued, with no lock held. event_seconds sums the results.
  std::function<double(const MockWork& work)> clock;
  // Changes function_describe's answer: 32 registers, groups of up to 1024 and full occupancy.
  // `work` has the plugin, entry, source and group size. Any thread may call it.
  std::function<void(const MockWork& work, pp_resources& resources)> describe;
  bool keeps_work = false;    // which allocates
  bool keeps_misuse = false;  // in place of aborting

  std::atomic<int64_t> live_objects{0};

  std::mutex mutex;  // guards the rest
  std::map<std::string_view, int> calls;
  std::string_view struck_plugin;
  std::string_view struck_function;
  std::vector<MockWork> work;
  std::string misuse;  // the first breach of plugin.h's rules
  // Of each card's own memory, over all its routes: gpu and alt are card 0, and far is card 1.
  std::array<int64_t, 2> held_bytes{};
  std::array<int64_t, 2> peak_bytes{};
  std::optional<std::string> held_source;
  int held_compiles = 0;
  std::condition_variable changed;
};

// What pp_device_get_driver_context gives: the application's own calls, which nothing makes fail.
// A stream is NULL, or the one from pp_device_get_stream.
class MockDriver {
 public:
  virtual void copy(void* stream, uint8_t* out, uint8_t* in, uint64_t size) = 0;
  virtual bool finish(void* stream) = 0;  // false if the device is lost

 protected:
  ~MockDriver() = default;
};

// Exported by each copy. NULL takes the control away.
extern "C" PP_API void pp_mock_attach(MockControl* control);

}  // namespace pp::test
