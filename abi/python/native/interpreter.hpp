// The Python process that hosts the binding: its one context, its exit and its forks.
//
// The GIL guards all of the binding's own state, which therefore has no other lock.
#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

#include "common/handles.hpp"

namespace pp::python {

namespace nb = nanobind;

// Made at its first use, which reads the environment.
pp_context* context();

// Something of the package's Python half: helper("perfport._structs", "pack").
nb::object helper(const char* module, const char* name);

// Bytes that are not UTF-8 become U+FFFD.
nb::str to_text(std::string_view bytes);

// str(object) in UTF-8. Surrogates, which stand for the odd bytes of sys.argv, are escaped.
std::string to_utf8(nb::handle object);

template <typename Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

// Spans every entry point that releases the GIL. Python ends a daemon thread that asks for the GIL
// too late by unwinding its stack, which would abort in our frames, so the exit waits for these.
class InFlight {
 public:
  InFlight() {
    stop_if_exiting();
    ++count_;
  }
  InFlight(const InFlight&) = delete;
  InFlight& operator=(const InFlight&) = delete;
  ~InFlight() { --count_; }

  // Raises SystemExit once another thread has begun to exit.
  static void stop_if_exiting();

  static void await_all();
  static void forget_all() { count_ = 0; }

 private:
  static inline int count_ = 0;
};

// Runs signal handlers, and raises what they do or what ends this thread.
void check_interrupts();

}  // namespace pp::python
