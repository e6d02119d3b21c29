// A child process that runs checks, so that a plugin's crash or hang ends only that process.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <span>

#include "ppinfo/conformance/check.hpp"

namespace pp::conformance {

enum class Verdict : char { kPassed, kFailed, kSkipped };

// The worker is this program again, as `ppinfo --worker DEVICE PLUGIN_FILE CHECK...`.
inline constexpr std::string_view kWorkerFlag = "--worker";

// The worker's main, given the words after the flag. Its stdout has an answer for each check.
int run_worker(const std::vector<std::string>& words);

class Worker {
 public:
  struct Answer {
    Verdict verdict;
    std::string detail;
  };

  Worker(const Subject& subject, std::span<const Check> checks, std::chrono::seconds deadline);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // For the next check. A crash, an exit or a hang is that check's failure, and ends the worker.
  Answer next();

  // After the last check: how the process ended.
  Answer finish();

  bool alive() const { return process_ != 0; }
  bool hung() const { return hung_; }

 private:
  using Clock = std::chrono::steady_clock;

  bool receive(Clock::time_point give_up);
  std::string await_end(Clock::time_point give_up);

  std::chrono::seconds deadline_;
  pid_t process_ = 0;
  int answers_ = -1;
  std::string received_;
  bool hung_ = false;
};

}  // namespace pp::conformance
