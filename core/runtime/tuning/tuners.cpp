#include "tuning/tuners.hpp"

#include <utility>

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/statistics.hpp"
#include "tuning/ledger.hpp"

namespace pp::runtime {

Tuners::~Tuners() {
  if (is_registered_) {
    unregister_driver(this);
  }
}

void Tuners::add(const std::shared_ptr<Ledger>& ledger) {
  const std::lock_guard lock(mutex_);
  if (ledgers_.size() == ledgers_.capacity()) {
    std::erase_if(ledgers_, [](const std::weak_ptr<Ledger>& old) { return old.expired(); });
  }
  ledgers_.push_back(ledger);
}

std::vector<std::shared_ptr<Ledger>> Tuners::ledgers() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Ledger>> alive;
  for (const std::weak_ptr<Ledger>& each : ledgers_) {
    if (std::shared_ptr<Ledger> ledger = each.lock()) {
      alive.push_back(std::move(ledger));
    }
  }
  return alive;
}

size_t Tuners::count_jobs() {
  const std::lock_guard lock(mutex_);
  return jobs_;
}

void Tuners::owe(Debt& debt, int64_t trials, Statistics& statistics) {
  const std::lock_guard lock(mutex_);
  const int64_t standing = debt.period + 1 >= period_ ? debt.trials : 0;
  owed_[debt.period % 2] -= standing;
  owed_[period_ % 2] += trials;
  statistics.trials_left += trials - standing;
  debt = {trials, period_};
}

void Tuners::note_finish(Statistics& statistics) {
  const std::lock_guard lock(mutex_);
  const uint64_t launches = statistics.launches;
  if (std::exchange(launches_at_finish_, launches) != launches) {
    end_period(statistics);
  }
}

void Tuners::forgive_all(Statistics& statistics) {
  for (const std::shared_ptr<Ledger>& ledger : ledgers()) {
    ledger->renew_credit();
  }
  const std::lock_guard lock(mutex_);
  end_period(statistics);
  end_period(statistics);
}

void Tuners::end_period(Statistics& statistics) {
  statistics.trials_left -= std::exchange(owed_[++period_ % 2], 0);
}

void Tuners::begin_job() {
  // Exit handlers would take a device's compiler away from under the thread.
  std::call_once(registration_, [this] {
    register_driver(this, [this] {
      std::unique_lock lock(mutex_);
      is_exiting_ = true;
      idle_.wait(lock, [this] { return jobs_ == 0; });
    });
    is_registered_ = true;
  });
  const std::lock_guard lock(mutex_);
  if (is_exiting_) {
    fail(PP_ERROR_CANCELLED, "the process is exiting");
  }
  ++jobs_;
}

void Tuners::end_job() {
  const std::lock_guard lock(mutex_);
  --jobs_;
  idle_.notify_all();
}

Job::Job(Tuners& tuners, std::function<void()> work) {
  tuners.begin_job();
  try {
    thread_ = std::thread([this, &tuners, work = std::move(work)]() mutable {
      std::exchange(work, nullptr)();
      tuners.end_job();
      is_done_.store(true, std::memory_order_release);
    });
  } catch (...) {
    tuners.end_job();
    throw;
  }
}

void Job::wait() {
  if (thread_.joinable()) {
    thread_.join();
  }
}

}  // namespace pp::runtime
