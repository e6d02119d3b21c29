#include "progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <utility>

namespace pp::apps {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kFirstRedraw = 1s;
constexpr std::chrono::milliseconds kRedraw = 250ms;
constexpr std::chrono::milliseconds kFirstLogLine = 3s;
constexpr std::chrono::milliseconds kLongestLogSilence = 60s;
constexpr size_t kBarWidth = 24;
constexpr const char* kClearLine = "\r\033[K";

// A line that wraps cannot be redrawn.
int usable_columns() {
  winsize size = {};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

}  // namespace

Progress::Progress()
    : is_output_a_terminal_(::isatty(STDOUT_FILENO) != 0),
      thread_([this] { print_until_stopped(); }) {}

Progress::~Progress() {
  stop();
}

void Progress::set_stage(std::string stage, std::optional<double> share) {
  const std::lock_guard lock(mutex_);
  stage_ = std::move(stage);
  share_ = share;
  loop_ = {};
}

int32_t Progress::on_loop(void* user, uint32_t line, uint64_t done, uint64_t total) {
  auto& self = *static_cast<Progress*>(user);
  const std::lock_guard lock(self.mutex_);
  self.loop_ = {line, done, total};
  return 0;
}

void Progress::write(std::FILE* stream, std::string_view text) {
  const std::lock_guard lock(mutex_);
  const bool shares_line = stream == stderr || is_output_a_terminal_;
  if (shares_line) {
    std::fputs(std::exchange(has_drawn_, false) ? kClearLine : "", stderr);
    std::fflush(stdout);
    is_line_taken_ = !text.ends_with('\n');
  }
  // A failure stays with the stream, and shows when the summary is printed.
  std::fwrite(text.data(), 1, text.size(), stream);
  if (shares_line) {
    std::fflush(stream);
  }
}

void Progress::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) {
    thread_.join();
  }
}

void Progress::print_until_stopped() {
  const bool is_terminal = ::isatty(STDERR_FILENO) != 0;
  const auto start = std::chrono::steady_clock::now();
  std::chrono::milliseconds pause = is_terminal ? kFirstRedraw : kFirstLogLine;
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, pause, [&] { return is_stopped_; })) {
    std::fflush(stdout);
    if (is_line_taken_) {
      continue;
    }
    const std::string text = describe((std::chrono::steady_clock::now() - start) / 1s, is_terminal);
    if (is_terminal) {
      std::fprintf(stderr, "%s%.*s", kClearLine, usable_columns(), text.c_str());
      has_drawn_ = true;
      pause = kRedraw;
    } else {
      std::fprintf(stderr, "%s\n", text.c_str());
      pause = std::min(pause * 3 / 2, kLongestLogSilence);
    }
  }
  if (has_drawn_) {
    std::fputs(kClearLine, stderr);
  }
}

std::string Progress::describe(long elapsed_seconds, bool is_terminal) const {
  std::string text = "pprun: [" + std::to_string(elapsed_seconds) + " s] " + stage_;
  if (share_) {
    const auto filled = static_cast<size_t>(std::clamp(*share_, 0.0, 1.0) * kBarWidth);
    const std::string bar =
        " [" + std::string(filled, '#') + std::string(kBarWidth - filled, '.') + "]";
    return text + (is_terminal ? bar : ",") + " " +
           std::to_string(static_cast<int>(*share_ * 100)) + "%";
  }
  if (loop_.line != 0) {
    text += ", line " + std::to_string(loop_.line) + ": " + std::to_string(loop_.done);
    if (loop_.total == 0) {
      return text + " trips";
    }
    const double share = static_cast<double>(loop_.done) / static_cast<double>(loop_.total);
    text += " of " + std::to_string(loop_.total) + " (" +
            std::to_string(static_cast<int>(share * 100)) + "%)";
  }
  return text;
}

}  // namespace pp::apps
