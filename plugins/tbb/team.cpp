#include "team.hpp"

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/version.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <thread>
#include <vector>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace pp::tbb {
namespace {

// A share is handed out in at most this many chunks; a claim takes this part of what is left.
constexpr int64_t kChunksPerShare = 32;
constexpr uint32_t kClaimDivisor = 4;
// A waiting thread spins, then offers its core to others, then gives up. Waking a thread costs
// tens of microseconds, so after the longer time it no longer matters.
constexpr std::chrono::microseconds kSpinTime{20};
constexpr std::chrono::microseconds kWaitTime{500};
// Two cache lines, since they are fetched in pairs.
constexpr size_t kApart = 128;

#ifdef __x86_64__
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    if (differs()) {
      _mm_setcsr(kDefault);
    }
  }
  ~DefaultFloatingPoint() {
    if (differs()) {
      _mm_setcsr(saved_);
    }
  }

 private:
  static constexpr unsigned kDefault = _MM_MASK_MASK;
  bool differs() const { return (saved_ & ~_MM_EXCEPT_MASK) != kDefault; }

  unsigned saved_ = _mm_getcsr();
};

void relax() {
  _mm_pause();
}
#else
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_;
};

void relax() {}
#endif

// Whether `ready` came true within kWaitTime.
template <typename Ready>
bool wait_briefly(const Ready& ready) {
  using Clock = std::chrono::steady_clock;
  constexpr int kPollsPerClockReading = 32;
  for (Clock::time_point start;;) {
    for (int i = 0; i < kPollsPerClockReading; ++i) {
      if (ready()) {
        return true;
      }
      relax();
    }
    const Clock::time_point now = Clock::now();
    if (start == Clock::time_point()) {
      start = now;
    } else if (now - start > kWaitTime) {
      return false;
    } else if (now - start > kSpinTime) {
      std::this_thread::yield();
    }
  }
}

// Never destroyed: a host's static objects may launch after ours have gone.
::tbb::task_arena& arena() {
  static auto* const instance = new ::tbb::task_arena();
  return *instance;
}

struct alignas(uint64_t) Chunks {
  uint32_t first = 0;
  uint32_t end = 0;

  uint32_t count() const { return end - first; }
};

struct alignas(kApart) Share {
  std::atomic<Chunks> left{Chunks()};
  std::atomic<bool> attended = false;  // a worker is watching this share, or is on its way

  bool has_work() const { return left.load().count() != 0; }

  // Empty if nothing is left.
  Chunks claim(bool from_front) {
    Chunks seen = left.load();
    while (seen.count() != 0) {
      const uint32_t count = std::max(seen.count() / kClaimDivisor, 1U);
      const uint32_t cut = from_front ? seen.first + count : seen.end - count;
      const Chunks front{seen.first, cut};
      const Chunks back{cut, seen.end};
      if (left.compare_exchange_weak(seen, from_front ? back : front)) {
        return from_front ? front : back;
      }
    }
    return {};
  }
};

}  // namespace

// A thread reads the job only while it holds a claim, and the job cannot end until that is done.
class Team::Board : public std::enable_shared_from_this<Board> {
 public:
  Board() : shares_(arena().max_concurrency()) {}

  void run(const Job& job) {
    const auto threads = std::min(job.groups, static_cast<int64_t>(shares_.size()));
    if (threads == 1) {
      job.entry(job.bindings, job.scalars, 0, job.groups);
      return;
    }
    job_ = job;
    is_backward_.store(!is_backward_.load(std::memory_order_relaxed), std::memory_order_relaxed);
    chunks_ = std::min(job.groups, threads * kChunksPerShare);
    unfinished_.store(static_cast<int>(chunks_), std::memory_order_relaxed);
    for (int64_t i = 0; i < threads; ++i) {
      const Chunks share{static_cast<uint32_t>(chunks_ * i / threads),
                         static_cast<uint32_t>(chunks_ * (i + 1) / threads)};
      shares_[i].left.store(share, std::memory_order_release);
    }
    // Pairs with attend(): either a leaving worker sees its new share, or we see it gone.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    for (int64_t i = 1; i < threads; ++i) {
      summon(i);
    }

    work(0);
    if (!wait_briefly([&] { return unfinished_.load() == 0; })) {
      for (int seen = unfinished_.load(); seen != 0; seen = unfinished_.load()) {
        unfinished_.wait(seen);
      }
    }
  }

 private:
  void summon(size_t index) noexcept {
    Share& share = shares_[index];
    if (share.attended.load() || share.attended.exchange(true)) {
      return;
    }
    try {
      arena().enqueue([board = shared_from_this(), index] { board->attend(index); });
    } catch (const std::exception&) {
      share.attended = false;  // The job has begun and must end; the others take this share.
    }
  }

  void attend(size_t index) {
    const DefaultFloatingPoint mode;
    Share& share = shares_[index];
    do {
      do {
        work(index);
      } while (wait_briefly([&] { return share.has_work(); }));
      share.attended = false;
    } while (share.has_work() && !share.attended.exchange(true));
  }

  void work(size_t own) {
    drain(shares_[own], true);
    for (size_t step = 1; step < shares_.size() && unfinished_.load() != 0; ++step) {
      // New work in our own share belongs to the next job, and comes before helping.
      if (shares_[own].has_work()) {
        return;
      }
      drain(shares_[(own + step) % shares_.size()], false);
    }
  }

  void drain(Share& share, bool is_own) {
    int done = 0;
    for (;;) {
      const bool from_front = is_own != is_backward_.load(std::memory_order_relaxed);
      const Chunks chunks = share.claim(from_front);
      if (chunks.count() == 0) {
        break;
      }
      const uint32_t step = from_front ? chunks.count() : 1;
      for (uint32_t end = chunks.end; end != chunks.first; end -= step) {
        job_.entry(job_.bindings, job_.scalars, first_group(end - step), first_group(end));
      }
      done += static_cast<int>(chunks.count());
    }
    if (done != 0 && unfinished_.fetch_sub(done) == done) {
      unfinished_.notify_one();
    }
  }

  // chunk * groups / chunks, without overflow.
  int64_t first_group(int64_t chunk) const {
    return chunk * (job_.groups / chunks_) + chunk * (job_.groups % chunks_) / chunks_;
  }

  std::vector<Share> shares_;  // the first is the caller's
  alignas(kApart) Job job_;
  int64_t chunks_ = 0;
  std::atomic<bool> is_backward_ = true;  // a stale value costs only speed
  alignas(kApart) std::atomic<int> unfinished_ = 0;
};

std::string Team::library_version() {
  return TBB_runtime_version();
}

void Team::run(const Job& job) {
  const DefaultFloatingPoint mode;
  if (job.groups <= 1) {
    job.entry(job.bindings, job.scalars, 0, job.groups);
    return;
  }
  if (!board_) {
    board_ = std::make_shared<Board>();
  }
  board_->run(job);
}

}  // namespace pp::tbb
