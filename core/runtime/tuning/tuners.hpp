// What the tuning of all a context's kernels shares: threads, and the list of their ledgers.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace pp::runtime {

class Ledger;

class Tuners {
 public:
  explicit Tuners(bool are_enabled) : are_enabled_(are_enabled) {}
  ~Tuners();

  bool are_enabled() const { return are_enabled_; }

  void add(const std::shared_ptr<Ledger>& ledger);
  std::vector<std::shared_ptr<Ledger>> ledgers();

  size_t count_jobs();

 private:
  friend class Job;

  void begin_job();
  void end_job();

  const bool are_enabled_;
  std::once_flag registration_;
  bool is_registered_ = false;
  std::mutex mutex_;
  std::condition_variable idle_;
  size_t jobs_ = 0;
  bool is_exiting_ = false;
  std::vector<std::weak_ptr<Ledger>> ledgers_;
};

// Work on a thread of its own, which the destructor and the process's exit wait for. There is no
// pool, so no thread outlives the few compiles that need one.
class Job {
 public:
  // Throws if the process is exiting or has no thread to spare. `work` must not throw.
  Job(Tuners& tuners, std::function<void()> work);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() { wait(); }

  bool is_done() const { return is_done_.load(std::memory_order_acquire); }
  void wait();

 private:
  std::atomic<bool> is_done_{false};
  std::thread thread_;
};

}  // namespace pp::runtime
