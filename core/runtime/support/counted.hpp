// Reference counting for the objects behind the API's handles.
#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

namespace pp::runtime {

// Starts with one reference.
template <typename T>
class Counted {
 public:
  Counted() = default;
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;

  void retain() { count_.fetch_add(1, std::memory_order_relaxed); }

  bool is_dropped() const { return count_.load() == 0; }

  // Fails if the object is already on its way out.
  bool try_retain() {
    size_t count = count_.load();
    while (count != 0 && !count_.compare_exchange_weak(count, count + 1)) {
    }
    return count != 0;
  }

  // Returns true if that was the last reference, and the caller must delete the object.
  bool drop() { return count_.fetch_sub(1, std::memory_order_acq_rel) == 1; }

  void release() {
    if (drop()) {
      delete static_cast<T*>(this);
    }
  }

 private:
  std::atomic<size_t> count_{1};
};

template <typename T>
class Ref {
 public:
  Ref() = default;
  explicit Ref(T& object) : object_(&object) { object.retain(); }
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) {
      object_->release();
    }
  }

  // Takes over a reference that the caller holds.
  static Ref adopt(T* object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }

  T* get() const { return object_; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }

 private:
  T* object_ = nullptr;
};

}  // namespace pp::runtime
