// Tells the user on standard error what a long run is doing. A short run prints nothing.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

namespace pp::apps {

// Prints from a thread of its own, so that one long launch or read is not silent either. A terminal
// gets one line that is redrawn; a log gets lines at growing intervals.
class Progress {
 public:
  Progress();
  ~Progress();

  // `share` is how much of the stage is done, from 0 to 1, if that is known.
  void set_stage(std::string stage, std::optional<double> share = std::nullopt);

  // The `progress` of a pp_call_desc whose `progress_user` is a Progress.
  static int32_t on_loop(void* user, uint32_t line, uint64_t done, uint64_t total);

  // Text of the function's own, which the terminal's line makes way for.
  void write(std::FILE* stream, std::string_view text);

  // Prints no more, and clears the terminal's line.
  void stop();

 private:
  struct Loop {
    uint32_t line = 0;
    uint64_t done = 0;
    uint64_t total = 0;
  };

  void print_until_stopped();
  std::string describe(long elapsed_seconds, bool is_terminal) const;

  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_stopped_ = false;
  bool has_drawn_ = false;
  bool is_line_taken_ = false;  // by text that has not ended it
  const bool is_output_a_terminal_;
  std::string stage_ = "starting";
  std::optional<double> share_;
  Loop loop_;
  std::thread thread_;  // last, since it uses the rest
};

}  // namespace pp::apps
