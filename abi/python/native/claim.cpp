#include "claim.hpp"

#include <chrono>

#include "interpreter.hpp"

namespace pp::python {
namespace {

// Polling lets a waiting thread hear Ctrl-C, and leaves no lock for a fork to inherit.
constexpr std::chrono::microseconds kShortestPause{20};
constexpr std::chrono::microseconds kLongestPause{2000};

std::vector<const Claim*> queue;

bool conflict(const Extent& a, const Extent& b) {
  const bool are_same_reads =
      a.begin == b.begin && a.end == b.end && !a.is_written && !b.is_written;
  return a.buffer == b.buffer && a.begin < b.end && b.begin < a.end && !are_same_reads;
}

}  // namespace

Claim::Claim(std::vector<Extent> extents) : extents_(std::move(extents)) {
  queue.push_back(this);
  try {
    auto pause = kShortestPause;
    while (const Claim* obstacle = find_obstacle()) {
      if (obstacle->thread_ == thread_) {
        throw Error(PP_ERROR_INVALID_ARGUMENT,
                    "a signal handler or sys.stdout cannot use the arrays or variables of the call "
                    "that it interrupts");
      }
      without_gil([&] { std::this_thread::sleep_for(pause); });
      pause = std::min(2 * pause, kLongestPause);
      check_interrupts();
    }
  } catch (...) {
    std::erase(queue, this);
    throw;
  }
}

Claim::~Claim() {
  std::erase(queue, this);
}

void Claim::forget_all() {
  queue.clear();
}

const Claim* Claim::find_obstacle() const {
  for (const Claim* earlier : queue) {
    if (earlier == this) {
      break;
    }
    for (const Extent& theirs : earlier->extents_) {
      for (const Extent& ours : extents_) {
        if (conflict(theirs, ours)) {
          return earlier;
        }
      }
    }
  }
  return nullptr;
}

}  // namespace pp::python
