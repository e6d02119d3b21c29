#include "device/copiers.hpp"

#include <pthread.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>

#include "support/log.hpp"
#include "support/process.hpp"

namespace pp::runtime {
namespace {

constexpr uint64_t kMaxThreads = 12;  // with the caller; more only fight over the memory bus
constexpr uint64_t kLeastPieceBytes = uint64_t{16} << 10;
constexpr uint64_t kPiecesPerCopy = 32;  // so that a thread that comes late holds nobody up
// Longer than the gaps in one transfer, and between those of one launch.
constexpr std::chrono::microseconds kLinger{200};

#ifdef __SSE2__
void relax() {
  _mm_pause();
}

// Whole lines go straight to memory, without first being read from it.
void stream(std::byte* to, const std::byte* from, uint64_t size) {
  constexpr uint64_t kLine = 64;
  constexpr uint64_t kAhead = 4096;  // the hardware does not prefetch across pages
  uint64_t at = std::min(size, -reinterpret_cast<uintptr_t>(to) % kLine);
  std::memcpy(to, from, at);
  for (; size - at >= kLine; at += kLine) {
    __builtin_prefetch(from + std::min(at + kAhead, size), 0, 2);
    const auto* source = reinterpret_cast<const __m128i*>(from + at);
    const __m128i line[] = {_mm_loadu_si128(source), _mm_loadu_si128(source + 1),
                            _mm_loadu_si128(source + 2), _mm_loadu_si128(source + 3)};
    for (int i = 0; i < 4; ++i) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + at) + i, line[i]);
    }
  }
  std::memcpy(to + at, from + at, size - at);
  _mm_sfence();
}
#else
void relax() {}

void stream(std::byte* to, const std::byte* from, uint64_t size) {
  std::memcpy(to, from, size);
}
#endif

void copy_alone(std::byte* to, const std::byte* from, uint64_t size, bool streams) {
  if (streams) {
    stream(to, from, size);
  } else {
    std::memcpy(to, from, size);
  }
}

// Signals are for the application's threads, except those that a bad pointer raises.
void block_signals() {
  sigset_t signals;
  sigfillset(&signals);
  sigdelset(&signals, SIGSEGV);
  sigdelset(&signals, SIGBUS);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

Copiers::~Copiers() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  called_.notify_all();
  for (std::thread& thread : threads_) {
    thread.join();
  }
}

void Copiers::start() {
  std::call_once(started_, [&] {
    try {
      const uint64_t count = std::min<uint64_t>(kMaxThreads, allowed_cpus().size());
      while (threads_.size() + 1 < count) {
        threads_.emplace_back([this] { serve(); });
      }
    } catch (const std::exception& error) {
      log_text(PP_LOG_DEBUG, error.what());  // the caller copies what they would have
    }
  });
}

// Wakes one, who wakes the rest while the caller gets on with copying.
void Copiers::rouse() {
  if (are_dozing_ && are_dozing_.exchange(false)) {
    {
      const std::lock_guard lock(mutex_);
      ++calls_;
    }
    called_.notify_one();
  }
}

void Copiers::copy(std::byte* to, const std::byte* from, uint64_t size, bool streams) {
  std::unique_lock lock(job_mutex_, std::defer_lock);
  if (size < 2 * kLeastPieceBytes || !lock.try_lock()) {
    copy_alone(to, from, size, streams);
    return;
  }
  const uint64_t piece_bytes = std::max(kLeastPieceBytes, size / kPiecesPerCopy / 4096 * 4096);
  const auto pieces = static_cast<int64_t>((size + piece_bytes - 1) / piece_bytes);
  job_ = {to, from, size, piece_bytes, streams};
  unfinished_ = pieces;
  unclaimed_ = pieces;
  copy_pieces();
  for (int spins = 0; unfinished_ != 0; ++spins) {
    if (spins < 4096) {
      relax();
    } else {
      std::this_thread::yield();  // a helper has lost its core, perhaps to this thread
    }
  }
}

// Returns whether there were any.
bool Copiers::copy_pieces() {
  bool copied = false;
  while (unclaimed_.load(std::memory_order_relaxed) > 0) {
    const int64_t left = unclaimed_--;
    if (left <= 0) {
      break;
    }
    const uint64_t index = (job_.size - 1) / job_.piece_bytes + 1 - static_cast<uint64_t>(left);
    const uint64_t at = index * job_.piece_bytes;
    copy_alone(job_.to + at, job_.from + at, std::min(job_.piece_bytes, job_.size - at),
               job_.streams);
    --unfinished_;
    copied = true;
  }
  return copied;
}

void Copiers::serve() {
  using Clock = std::chrono::steady_clock;
  block_signals();
  pthread_setname_np(pthread_self(), "perfport-copy");
  do {
    for (auto deadline = Clock::now() + kLinger; Clock::now() < deadline; relax()) {
      if (copy_pieces()) {
        deadline = Clock::now() + kLinger;
      }
    }
  } while (doze());
}

// Returns false when it is time to end.
bool Copiers::doze() {
  std::unique_lock lock(mutex_);
  are_dozing_ = true;
  called_.wait(lock, [&, calls = calls_] { return calls_ != calls || is_closing_; });
  const bool goes_on = !is_closing_;
  lock.unlock();
  called_.notify_all();
  return goes_on;
}

}  // namespace pp::runtime
