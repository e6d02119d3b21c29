// Makes the mock plugin fail at any call, and counts what it has handed out.
#pragma once

#include <perfport/base.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>

namespace pp::test {

// What else fails after the chosen call.
enum class Reach : uint8_t { kNothing, kThatFunction, kThatPlugin };

struct Injection {
  int64_t call = -1;  // counted from 0, over all the copies that share the control
  pp_status status = PP_OK;
  Reach reach = Reach::kNothing;
};

struct MockControl {
  Injection injection;
  std::atomic<int64_t> live_objects{0};

  std::mutex mutex;  // guards the rest
  int64_t calls = 0;
  std::string_view struck_plugin;
  std::string_view struck_function;
};

// Exported by each copy. NULL takes the control away.
extern "C" PP_API void pp_mock_attach(MockControl* control);

}  // namespace pp::test
