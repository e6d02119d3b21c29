// Flat arrays seen with several dimensions. The order is part of the type.
#ifndef PERFPORT_CPP_VIEW_HPP
#define PERFPORT_CPP_VIEW_HPP

#include <perfport/cpp/buffer.hpp>

namespace pp {

// Which index is contiguous: the last, as in C, or the first, as in Fortran.
enum class Order { RowMajor, ColumnMajor };

// `Flat` is a Span or a Slice. A view never converts to one by itself, because C code that indexes
// a flat array cannot tell its order.
template <typename Flat, size_t Rank, Order Layout>
class BasicView {
  static_assert(Rank > 0, "a view needs an extent");

 public:
  // The extents must account for exactly the elements of `flat`.
  template <typename... Integer, std::enable_if_t<sizeof...(Integer) == Rank, int> = 0>
  BasicView(Flat flat, Integer... extents) : flat_(flat), extents_{to_extent(extents)...} {
    const bool is_empty = ((extents == 0) || ...);
    size_t count = is_empty ? 0 : 1;
    bool overflows = false;
    for (const size_t length : extents_) {
      overflows = overflows || (length != 0 && count > SIZE_MAX / length);
      count *= length;
    }
    if (overflows || count != flat.size()) {
      detail::refuse("the extents " + describe(extents_, " x ") + " do not match " +
                     std::to_string(flat.size()) + " elements");
    }
  }

  size_t size() const noexcept { return flat_.size(); }

  size_t extent(size_t dimension) const {
    if (dimension >= Rank) {
      detail::refuse("the view has no dimension " + std::to_string(dimension));
    }
    return extents_[dimension];
  }

  // The flat array, for code that indexes it in the order named. The wrong one does not compile.
  template <Order Own = Layout, std::enable_if_t<Own == Order::RowMajor, int> = 0>
  Flat row_major() const noexcept {
    return flat_;
  }

  template <Order Own = Layout, std::enable_if_t<Own == Order::ColumnMajor, int> = 0>
  Flat column_major() const noexcept {
    return flat_;
  }

  // The same memory with its indices reversed, which makes it the other order.
  auto transposed() const { return reversed(std::make_index_sequence<Rank>()); }

  // An element in host memory. `at` checks the indices.
  template <typename... Integer>
  auto& operator()(Integer... indices) const noexcept {
    static_assert(sizeof...(Integer) == Rank, "give one index for each dimension");
    const size_t index[] = {static_cast<size_t>(indices)...};
    size_t offset = 0;
    for (size_t step = 0; step < Rank; ++step) {
      const size_t dimension = Layout == Order::RowMajor ? step : Rank - 1 - step;
      offset = offset * extents_[dimension] + index[dimension];
    }
    return flat_[offset];
  }

  template <typename... Integer>
  auto& at(Integer... indices) const {
    const int64_t index[Rank] = {static_cast<int64_t>(indices)...};
    for (size_t dimension = 0; dimension < Rank; ++dimension) {
      if (static_cast<size_t>(index[dimension]) >= extents_[dimension]) {
        detail::refuse("(" + describe(index, ", ") + ") is outside " + describe(extents_, " x "));
      }
    }
    return (*this)(indices...);
  }

  // For a view of a buffer: as Slice::map, with a host view of the same shape.
  template <typename Body>
  auto map(Body&& body) const {
    return flat_.map([&](auto span) { return body(over(span, std::make_index_sequence<Rank>())); });
  }

 private:
  template <typename Integer>
  static size_t to_extent(Integer length) {
    static_assert(std::is_integral_v<Integer>, "an extent is an integer");
    if (static_cast<int64_t>(length) < 0) {
      detail::refuse("the extent " + std::to_string(length) + " is negative or too large");
    }
    return static_cast<size_t>(length);
  }

  template <typename Integer>
  static std::string describe(const Integer (&numbers)[Rank], const char* separator) {
    std::string text;
    for (const Integer number : numbers) {
      text += (text.empty() ? "" : separator) + std::to_string(number);
    }
    return text;
  }

  template <size_t... Index>
  auto reversed(std::index_sequence<Index...>) const {
    constexpr Order kOther = Layout == Order::RowMajor ? Order::ColumnMajor : Order::RowMajor;
    return BasicView<Flat, Rank, kOther>(flat_, extents_[Rank - 1 - Index]...);
  }

  template <typename Other, size_t... Index>
  auto over(Other other, std::index_sequence<Index...>) const {
    return BasicView<Other, Rank, Layout>(other, extents_[Index]...);
  }

  Flat flat_;
  size_t extents_[Rank];
};

template <typename T, size_t Rank, Order Layout>
using View = BasicView<Span<T>, Rank, Layout>;

template <typename T, size_t Rank, Order Layout>
using BufferView = BasicView<Slice<T>, Rank, Layout>;

// A view of a host array, a Buffer or a Slice, which must outlive it.
template <typename Source, typename... Integer>
BasicView<detail::ElementsOf<Source>, sizeof...(Integer), Order::RowMajor> row_major(
    Source&& source, Integer... extents) {
  return {elements(std::forward<Source>(source)), extents...};
}

template <typename Source, typename... Integer>
BasicView<detail::ElementsOf<Source>, sizeof...(Integer), Order::ColumnMajor> column_major(
    Source&& source, Integer... extents) {
  return {elements(std::forward<Source>(source)), extents...};
}

}  // namespace pp

#endif
