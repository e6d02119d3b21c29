// Threads that help with large copies in host memory: one core copies several times slower than a
// GPU's link. They call no driver and only ever copy for a caller who is waiting, so a process may
// exit or fork at any time.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace pp::runtime {

class Copiers {
 public:
  Copiers() = default;
  Copiers(const Copiers&) = delete;
  Copiers& operator=(const Copiers&) = delete;
  ~Copiers();

  // Starts as many threads as are of use and can be had, the first time that it is called.
  void start();
  // Wakes them. They stay awake for a moment after each copy.
  void rouse();
  // With the help of those that are awake. `streams` keeps the bytes out of the caches.
  void copy(std::byte* to, const std::byte* from, uint64_t size, bool streams);

 private:
  struct Job {
    std::byte* to = nullptr;
    const std::byte* from = nullptr;
    uint64_t size = 0;
    uint64_t piece_bytes = 0;
    bool streams = false;
  };

  void serve();
  bool doze();
  bool copy_pieces();

  std::once_flag started_;
  std::vector<std::thread> threads_;

  std::mutex job_mutex_;
  Job job_;  // whoever has claimed a piece may read it
  alignas(64) std::atomic<int64_t> unclaimed_{0};
  alignas(64) std::atomic<int64_t> unfinished_{0};

  std::atomic<bool> are_dozing_{false};
  std::mutex mutex_;  // guards the rest
  std::condition_variable called_;
  uint64_t calls_ = 0;
  bool is_closing_ = false;
};

}  // namespace pp::runtime
