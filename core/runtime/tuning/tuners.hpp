// What the tuning of all a context's kernels shares: threads, ledgers, and the trials that are
// owed.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace pp::runtime {

class Ledger;
struct Statistics;

// A contest's part of trials_left, as of the period in which it was last launched.
struct Debt {
  int64_t trials = 0;
  uint64_t period = 0;
};

class Tuners {
 public:
  explicit Tuners(bool are_enabled) : are_enabled_(are_enabled) {}
  ~Tuners();

  bool are_enabled() const { return are_enabled_; }

  void add(const std::shared_ptr<Ledger>& ledger);
  std::vector<std::shared_ptr<Ledger>> ledgers();

  size_t count_jobs();

  // A period ends at each finish that follows launches. A debt that it did not renew is forgiven,
  // since that launch may never come again.
  uint64_t period() const { return period_; }
  void owe(Debt& debt, int64_t trials, Statistics& statistics);
  void note_finish(Statistics& statistics);
  void forgive_all(Statistics& statistics);

 private:
  friend class Job;

  void begin_job();
  void end_job();
  void end_period(Statistics& statistics);

  const bool are_enabled_;
  std::once_flag registration_;
  bool is_registered_ = false;
  std::mutex mutex_;
  std::condition_variable idle_;
  size_t jobs_ = 0;
  bool is_exiting_ = false;
  std::vector<std::weak_ptr<Ledger>> ledgers_;
  std::atomic<uint64_t> period_{1};
  std::array<int64_t, 2> owed_{};  // as of this period and the one before, by parity
  uint64_t launches_at_finish_ = 0;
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
