#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace pp::runtime {

struct Statistics {
  std::atomic<uint64_t> launches{0};
  std::atomic<uint64_t> compiles{0};
  std::atomic<uint64_t> bytes_moved{0};
  std::atomic<double> compile_seconds{0};
  std::atomic<double> startup_seconds{0};
  std::atomic<uint64_t> trials{0};
  std::atomic<int64_t> trials_left{0};
  std::atomic<uint64_t> peak_device_bytes{0};
  std::atomic<uint64_t> evictions{0};
};

inline void raise_to(std::atomic<uint64_t>& greatest, uint64_t value) {
  uint64_t held = greatest.load();
  while (held < value && !greatest.compare_exchange_weak(held, value)) {
  }
}

// Adds its own lifetime to a total.
class Stopwatch {
 public:
  explicit Stopwatch(std::atomic<double>& total) : total_(total) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { total_ += std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  std::atomic<double>& total_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace pp::runtime
