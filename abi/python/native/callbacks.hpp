// What a running call asks of Python: whether to stop, and where to print.
#pragma once

#include <array>
#include <exception>
#include <string>

#include "interpreter.hpp"

namespace pp::python {

class Callbacks {
 public:
  explicit Callbacks(pp_call_desc& call);
  Callbacks(const Callbacks&) = delete;
  Callbacks& operator=(const Callbacks&) = delete;

  // After the call. Raises what a signal handler or a stream raised during it.
  void finish();

 private:
  template <typename Work>
  void attempt(const Work& work) noexcept;
  void print(int32_t stream, std::string_view bytes, bool is_last);

  std::exception_ptr failure_;
  std::array<std::string, 2> unfinished_;  // the start of a character, for stdout and stderr
};

}  // namespace pp::python
