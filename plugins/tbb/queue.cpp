#include "queue.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>

#include "module.hpp"
#include "team.hpp"

namespace pp::tbb {
namespace {

using Clock = std::chrono::steady_clock;

// Copies and fills are shared out in blocks that are worth waking a thread for.
constexpr uint64_t kBlockBytes = 1 << 20;

struct Event final : sdk::Event {
  void wait() override {}
  bool reached() override { return true; }

  double seconds_since(sdk::Event& start) override {
    const Clock::duration span = time.load() - static_cast<Event&>(start).time.load();
    return std::chrono::duration<double>(span).count();
  }

  std::atomic<Clock::time_point> time{Clock::time_point()};
};

class Queue final : public sdk::Queue {
 public:
  void finish() override {}
  void wait(sdk::Event&) override {}

  void record(sdk::Event& event) override {
    static_cast<Event&>(event).time.store(Clock::now(), std::memory_order_release);
  }

  void copy(const pp_copy& copy) override {
    char* to = sdk::address_of(copy.destination);
    const char* from = sdk::address_of(copy.source);
    for_each_block(copy.rows * copy.row_bytes, [&](uint64_t begin, uint64_t end) {
      while (begin < end) {
        const uint64_t row = begin / copy.row_bytes;
        const uint64_t column = begin % copy.row_bytes;
        const uint64_t size = std::min(copy.row_bytes - column, end - begin);
        std::memmove(to + row * copy.destination.pitch + column,
                     from + row * copy.source.pitch + column, size);
        begin += size;
      }
    });
  }

  void fill(sdk::Memory& memory, uint64_t offset, uint64_t size, uint8_t byte) override {
    char* to = static_cast<char*>(memory.native()) + offset;
    for_each_block(
        size, [&](uint64_t begin, uint64_t end) { std::memset(to + begin, byte, end - begin); });
  }

  void dispatch(const pp_dispatch& dispatch) override {
    int64_t groups = 1;
    for (const uint64_t count : dispatch.groups) {
      if (__builtin_mul_overflow(groups, count, &groups)) {
        throw sdk::Error(PP_ERROR_UNSUPPORTED, "a dispatch has 2^63 groups or more");
      }
    }
    addresses_.resize(dispatch.binding_count);
    for (size_t i = 0; i < dispatch.binding_count; ++i) {
      addresses_[i] = sdk::address_of(dispatch.bindings[i]);
    }
    const pp_c_entry entry = sdk::object_of<Function>(dispatch.function).entry;
    team_.run({entry, addresses_.data(), dispatch.scalars, groups});
  }

  pp_status run_native(sdk::NativeBody body, void* user) override { return body(user, nullptr); }

 private:
  // Calls body(begin, end) for disjoint ranges that cover `size` bytes.
  template <typename Body>
  void for_each_block(uint64_t size, const Body& body) {
    const auto blocks = [&](uint64_t first, uint64_t end) {
      body(first * kBlockBytes, std::min(end * kBlockBytes, size));
    };
    const pp_c_entry entry = [](void* const*, const void* closure, int64_t first, int64_t end) {
      (*static_cast<decltype(blocks)*>(closure))(first, end);
    };
    team_.run({entry, nullptr, &blocks, static_cast<int64_t>((size - 1) / kBlockBytes + 1)});
  }

  Team team_;
  std::vector<void*> addresses_;  // kept so that a warm dispatch allocates nothing
};

}  // namespace

std::unique_ptr<sdk::Queue> create_queue() {
  return std::make_unique<Queue>();
}

std::unique_ptr<sdk::Event> create_event() {
  return std::make_unique<Event>();
}

}  // namespace pp::tbb
