#include "queue.hpp"

#include <sys/mman.h>

#include <condition_variable>
#include <cstring>
#include <deque>
#include <functional>
#include <future>
#include <thread>

#include "module.hpp"
#include "settings.hpp"

namespace pp::paced {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Mark = std::shared_future<Clock::time_point>;

constexpr size_t kPageBytes = 4096;
constexpr size_t kAlignment = 256;

double processor_seconds() {
  timespec now = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

class Event final : public sdk::Event {
 public:
  void set(Mark mark) {
    const std::lock_guard lock(mutex_);
    mark_ = std::move(mark);
  }
  Mark get() {
    const std::lock_guard lock(mutex_);
    return mark_;
  }

  void wait() override {
    if (const Mark mark = get(); mark.valid()) {
      mark.wait();
    }
  }
  bool reached() override {
    const Mark mark = get();
    return !mark.valid() || mark.wait_for(Seconds(0)) == std::future_status::ready;
  }
  double seconds_since(sdk::Event& start) override {
    return Seconds(get().get() - static_cast<Event&>(start).get().get()).count();
  }

 private:
  std::mutex mutex_;
  Mark mark_;
};

class Queue final : public sdk::Queue {
 public:
  explicit Queue(Card& card) : card_(card), worker_([this] { work(); }) {}
  ~Queue() override {
    push(nullptr);
    worker_.join();
  }

  void finish() override { mark().wait(); }
  void record(sdk::Event& event) override { static_cast<Event&>(event).set(mark()); }
  void wait(sdk::Event& event) override {
    if (const Mark awaited = static_cast<Event&>(event).get(); awaited.valid()) {
      push([awaited] { awaited.wait(); });
    }
  }

  void copy(const pp_copy& copy) override {
    const bool is_inward = !is_own(copy.source);
    const auto size = static_cast<double>(copy.rows * copy.row_bytes);
    const bool crosses = (is_inward || !is_own(copy.destination)) && size < bulk_;
    const Seconds length(crosses ? size / link_ : 0);
    push([=, this, to = sdk::address_of(copy.destination), from = sdk::address_of(copy.source)] {
      std::unique_lock link(is_inward ? card_.inward_link : card_.outward_link, std::defer_lock);
      if (crosses) {
        link.lock();
      }
      // The bytes arrive last, so that work that does not wait for them goes wrong.
      std::this_thread::sleep_for(length);
      for (uint64_t row = 0; row < copy.rows; ++row) {
        std::memmove(to + row * copy.destination.pitch, from + row * copy.source.pitch,
                     copy.row_bytes);
      }
    });
  }

  void fill(sdk::Memory& memory, uint64_t offset, uint64_t size, uint8_t byte) override {
    push([=, to = static_cast<char*>(memory.native()) + offset] { std::memset(to, byte, size); });
  }

  void dispatch(const pp_dispatch& dispatch) override {
    if (++card_.dispatches == fault_) {
      throw sdk::Error(PP_ERROR_DEVICE, "the paced device has failed");
    }
    std::vector<void*> bindings;
    for (const pp_binding& binding : std::span(dispatch.bindings, dispatch.binding_count)) {
      bindings.push_back(sdk::address_of(binding));
    }
    std::vector<uint64_t> scalars(dispatch.scalars_size / sizeof(uint64_t) + 1);
    std::copy_n(static_cast<const char*>(dispatch.scalars), dispatch.scalars_size,
                reinterpret_cast<char*>(scalars.data()));
    const auto groups =
        static_cast<int64_t>(dispatch.groups[0] * dispatch.groups[1] * dispatch.groups[2]);
    push([=, this, entry = sdk::object_of<tbb::Function>(dispatch.function).entry] {
      const std::lock_guard lock(card_.processor);
      const Clock::time_point start = Clock::now();
      const double before = processor_seconds();
      entry(bindings.data(), scalars.data(), 0, groups);
      std::this_thread::sleep_until(start + Seconds((processor_seconds() - before) * slowdown_));
    });
  }

  pp_status run_native(sdk::NativeBody body, void* user) override {
    finish();
    return body(user, nullptr);
  }

 private:
  bool is_own(const pp_copy_end& end) const {
    const auto* memory = end.memory != nullptr
                             ? dynamic_cast<CardMemory*>(&sdk::object_of<sdk::Memory>(end.memory))
                             : nullptr;
    return memory != nullptr && &memory->card() == &card_;
  }

  Mark mark() {
    const auto reached = std::make_shared<std::promise<Clock::time_point>>();
    Mark future = reached->get_future();
    push([reached] { reached->set_value(Clock::now()); });
    return future;
  }

  void push(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    wake_.notify_one();
  }

  std::function<void()> pop() {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return !tasks_.empty(); });
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  void work() {
    while (const std::function<void()> task = pop()) {
      task();
    }
  }

  Card& card_;
  const double slowdown_ = setting("PACED_SLOWDOWN", card_.index, 1);
  const double link_ = setting("PACED_LINK", card_.index, 1e9);
  const double bulk_ = setting("PACED_BULK", card_.index, 1e18);
  const int64_t fault_ = static_cast<int64_t>(setting("PACED_FAULT", card_.index, 0));
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::thread worker_;
};

}  // namespace

std::unique_ptr<sdk::Memory> CardMemory::allocate(const Card& card, uint64_t size) {
  const size_t used = (size + kAlignment - 1) / kAlignment * kAlignment;
  const size_t inner = (used + kPageBytes - 1) / kPageBytes * kPageBytes;
  // A read that misses a window may miss it by planes.
  const size_t guard = inner + 16 * kPageBytes;
  void* mapped = mmap(nullptr, inner + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    throw sdk::Error(PP_ERROR_OUT_OF_MEMORY, "the host has no room");
  }
  char* pages = static_cast<char*>(mapped);
  mprotect(pages + guard, inner, PROT_READ | PROT_WRITE);
  std::memset(pages + guard, 0xff, inner);
  return std::make_unique<CardMemory>(card, pages, inner + 2 * guard, pages + guard + inner - used);
}

CardMemory::~CardMemory() {
  munmap(pages_, length_);
}

std::unique_ptr<sdk::Queue> create_queue(Card& card) {
  return std::make_unique<Queue>(card);
}

std::unique_ptr<sdk::Event> create_event() {
  return std::make_unique<Event>();
}

}  // namespace pp::paced
