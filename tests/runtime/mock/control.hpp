// Makes the mock plugin fail at any call, and counts what it has handed out.
#pragma once

#include <perfport/base.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string_view>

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

struct MockControl {
  Injection injection;
  std::atomic<int64_t> live_objects{0};

  std::mutex mutex;  // guards the rest
  std::map<std::string_view, int> calls;
  std::string_view struck_plugin;
  std::string_view struck_function;
};

// Exported by each copy. NULL takes the control away.
extern "C" PP_API void pp_mock_attach(MockControl* control);

}  // namespace pp::test
