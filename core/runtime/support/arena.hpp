// Memory for the lists of one call: on the stack while they fit, and all freed together.
#pragma once

#include <array>
#include <cstddef>
#include <forward_list>
#include <memory>
#include <span>
#include <vector>

namespace pp::runtime {

class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // Neither initialised nor destroyed.
  template <typename T>
  std::span<T> take(size_t count) {
    static_assert(alignof(T) == kAlignment);
    const size_t bytes = count * sizeof(T);
    if (bytes > stack_.size() - used_) {
      return {reinterpret_cast<T*>(spill(bytes)), count};
    }
    used_ += bytes;
    return {reinterpret_cast<T*>(stack_.data() + used_ - bytes), count};
  }

 private:
  static constexpr size_t kAlignment = 8;
  // Holds the lists of a launch with about a hundred arguments.
  static constexpr size_t kStackBytes = 12288;

  [[gnu::cold, gnu::noinline]] std::byte* spill(size_t bytes) {
    return heap_.emplace_front(bytes).data();
  }

  size_t used_ = 0;
  std::forward_list<std::vector<std::byte>> heap_;
  alignas(kAlignment) std::array<std::byte, kStackBytes> stack_;
};

// A list in an arena, of objects that need their constructors and destructors.
template <typename T>
class ArenaObjects {
 public:
  ArenaObjects() = default;
  ArenaObjects(const ArenaObjects&) = delete;
  ArenaObjects& operator=(const ArenaObjects&) = delete;
  ~ArenaObjects() { std::destroy(objects_.begin(), objects_.end()); }

  // At most once.
  void create(Arena& arena, size_t count) {
    objects_ = arena.take<T>(count);
    std::uninitialized_value_construct(objects_.begin(), objects_.end());
  }
  std::span<T> span() const { return objects_; }

 private:
  std::span<T> objects_;
};

}  // namespace pp::runtime
