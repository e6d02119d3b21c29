// Typed host memory.
#ifndef PERFPORT_CPP_SPAN_HPP
#define PERFPORT_CPP_SPAN_HPP

#include <perfport/cpp/handle.hpp>

namespace pp {

// Elements in host memory that something else owns. C++17 has no std::span.
template <typename T>
class Span {
 public:
  using Element = T;

  Span() = default;
  Span(T* data, size_t size) noexcept : data_(data), size_(size) {}

  template <typename U, std::enable_if_t<std::is_same_v<const U, T>, int> = 0>
  Span(Span<U> other) noexcept : Span(other.data(), other.size()) {}

  T* data() const noexcept { return data_; }
  size_t size() const noexcept { return size_; }
  T* begin() const noexcept { return data_; }
  T* end() const noexcept { return data_ + size_; }
  T& operator[](size_t index) const noexcept { return data_[index]; }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

// `elements` is how every function here sees an array: as a Span on the host, or as a Slice.
template <typename T, size_t Size>
Span<T> elements(T (&array)[Size]) noexcept {
  return {array, Size};
}

// A vector, a std::array or a span. Asking for begin() keeps out the matrices of other libraries,
// whose order we cannot see. A temporary container counts as const: results would be lost in it.
template <
    typename Container,
    typename Seen = std::conditional_t<std::is_reference_v<Container>, Container, const Container>,
    typename = decltype(*std::declval<Seen&>().begin()),
    typename T = std::remove_pointer_t<decltype(std::declval<Seen&>().data())>>
Span<T> elements(Container&& container) {
  return {container.data(), container.size()};
}

namespace detail {

template <typename Source>
using ElementsOf = decltype(elements(std::declval<Source>()));

template <typename T>
uint64_t bytes_of(size_t count) {
  static_assert(std::is_trivially_copyable_v<T>, "devices get elements as copies of their bytes");
  if (count > INT64_MAX / sizeof(T)) {
    refuse("the length " + std::to_string(count) + " is too large, or was negative");
  }
  return count * sizeof(T);
}

}  // namespace detail
}  // namespace pp

#endif
