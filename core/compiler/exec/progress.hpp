// Tells the caller how far the outermost loop that the host runs has come, and lets it cancel.
#pragma once

#include <perfport/compiler.h>

#include <algorithm>
#include <chrono>

#include "ir/stmt.hpp"

namespace pp::compiler {

class Progress {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Progress(const pp_call_desc& call) : call_(call) {}

  void enter_loop() { depth_++; }
  void leave_loop() { depth_--; }
  int depth() const { return depth_; }

  void begin_trip(const Stmt& loop, int64_t done, int64_t total) {
    if (depth_ == 1) {
      line_ = loop.position.line;
      done_ = done;
      total_ = std::max<int64_t>(total, 0);
    }
  }
  uint64_t done() const { return done_; }

  // These report if it is time to, and throw if the call is cancelled.
  void poll(uint64_t done) {
    if (call_.progress == nullptr || Clock::now() < next_) {
      return;
    }
    next_ = Clock::now() + kInterval;
    if (call_.progress(call_.progress_user, line_, done, total_) != 0) {
      throw Error(PP_ERROR_CANCELLED, "the call was cancelled");
    }
  }
  // Reading the clock costs more than an interpreted trip.
  void poll_seldom() {
    if (++trips_ % 1024 == 0) {
      poll(done_);
    }
  }

 private:
  static constexpr std::chrono::milliseconds kInterval{250};

  const pp_call_desc& call_;
  Clock::time_point next_ = Clock::now() + kInterval;
  int depth_ = 0;
  uint64_t trips_ = 0;
  uint32_t line_ = 0;
  uint64_t done_ = 0;
  uint64_t total_ = 0;
};

}  // namespace pp::compiler
