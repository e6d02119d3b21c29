// The tuning of one lineup for launches of about one size. The first plan serves until it has run
// long enough to pay for more; then rivals are built and raced, and the winner serves for good.
#pragma once

#include "kernel/verdict.hpp"
#include "tuning/ledger.hpp"
#include "tuning/workshop.hpp"

namespace pp::runtime {

class Contest {
 public:
  Contest(Lineup& lineup, Ledger& ledger, int bucket, double size);
  Contest(const Contest&) = delete;
  Contest& operator=(const Contest&) = delete;
  ~Contest() { owe(0); }

  int bucket() const { return bucket_; }

  // The plan for launches that are not trials. Only the first call can throw.
  const LoadedPlan& open(const pp_launch_desc& launch, pp_tuning mode);

  // None of these takes PP_TUNING_OFF. The first gives null if a launch must come to `visit`.
  const LoadedPlan* peek(pp_tuning mode) const {
    const bool is_due = mode != PP_TUNING_FROZEN && rest_.load(std::memory_order_relaxed) <= 0;
    const bool is_hurried = mode == PP_TUNING_AHEAD && !is_measured_.load();
    return is_due || is_hurried ? nullptr : in_use_.load(std::memory_order_acquire);
  }
  // Threads that race may lose a count, which only puts tuning off a little.
  void count(int64_t launches) {
    rest_.store(rest_.load(std::memory_order_relaxed) - launches, std::memory_order_relaxed);
  }
  Pick visit(const pp_launch_desc& launch, double size, pp_tuning mode, Receivers& receivers);

  void reject(const LoadedPlan& loaded, const std::string& reason);
  Table table();

 private:
  class Pace;

  void adopt(const pp_launch_desc& launch, pp_tuning mode);
  bool prepare(const pp_launch_desc& launch, bool is_hurried);
  std::optional<size_t> next_trial(bool is_hurried);
  bool has_all_times(bool is_hurried);
  void conclude(const LoadedPlan& winner, Table table);
  Table current_table();
  double run_seconds() const;
  void rest_for(double seconds);
  void owe(int64_t trials);

  Lineup& lineup_;
  Ledger& ledger_;
  const int bucket_;
  const double usual_size_;
  const std::string topic_;

  std::atomic<const LoadedPlan*> in_use_{nullptr};
  std::atomic<int64_t> rest_{0};          // launches until the next visit
  std::atomic<bool> is_measured_{false};  // over, and not just by an earlier run's word

  std::mutex mutex_;
  int64_t granted_ = 0;  // what `rest_` was last set to
  int64_t launches_ = 0;
  bool has_credit_ = false;
  Debt debt_;
  const std::shared_ptr<Pace> pace_;
  SharedFinding considered_;

  // These change under both locks. This one is never held across a compile, a wait or a provider.
  std::mutex table_mutex_;
  Table result_;  // empty until it is over
  std::shared_ptr<Race> race_;

  std::atomic<bool> is_under_way_{false};
  std::optional<Workshop> workshop_;
};

}  // namespace pp::runtime
