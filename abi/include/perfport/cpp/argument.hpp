// What a call accepts for each kind of parameter.
#ifndef PERFPORT_CPP_ARGUMENT_HPP
#define PERFPORT_CPP_ARGUMENT_HPP

#include <perfport/call.h>

#include <perfport/cpp/view.hpp>

namespace pp {

// The pp_type of `T`, or PP_TYPE_VOID if it has none.
template <typename T>
constexpr pp_type type_of() {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_enum_v<Plain>) {
    return type_of<std::underlying_type_t<Plain>>();
  } else if constexpr (std::is_same_v<Plain, bool>) {
    return PP_TYPE_BOOL;
  } else if constexpr (std::is_integral_v<Plain>) {
    constexpr pp_type kSigned[] = {0, PP_TYPE_I8, PP_TYPE_I16, 0,          PP_TYPE_I32,
                                   0, 0,          0,           PP_TYPE_I64};
    return sizeof(T) > 8 ? PP_TYPE_VOID : kSigned[sizeof(T)] + std::is_unsigned_v<T>;
  } else if constexpr (std::is_class_v<Plain> || std::is_union_v<Plain>) {
    return std::is_trivially_copyable_v<Plain> ? PP_TYPE_RECORD : PP_TYPE_VOID;
  } else if constexpr (std::is_same_v<Plain, float>) {
    return PP_TYPE_F32;
  } else {
    return std::is_same_v<Plain, double> ? PP_TYPE_F64 : PP_TYPE_VOID;
  }
}

// A number for a parameter of type `T`. Nothing is cut off: a floating number for an integer does
// not compile, and the call refuses a value that does not fit.
template <typename T>
class Scalar {
  static_assert(type_of<T>() != PP_TYPE_VOID, "a parameter is a number, a struct or a pointer");

 public:
  static constexpr size_t kRecordSize = 0;

  template <typename U,
            std::enable_if_t<type_of<U>() != PP_TYPE_VOID && type_of<U>() != PP_TYPE_RECORD &&
                                 (std::is_floating_point_v<T> || !std::is_floating_point_v<U>),
                             int> = 0>
  Scalar(U number) : value_(to_value(number)) {}

  pp_value get() const noexcept { return value_; }

 private:
  template <typename U>
  static pp_value to_value(U number) {
    if constexpr (std::is_enum_v<U>) {
      return to_value(static_cast<std::underlying_type_t<U>>(number));
    } else if constexpr (std::is_floating_point_v<T>) {
      // An integer is rounded once. A double is left for the call to refuse if it overflows.
      using Exact = std::conditional_t<std::is_integral_v<U>, T, double>;
      return pp_floating_value(type_of<T>(), static_cast<double>(static_cast<Exact>(number)));
    } else {
      // The call checks the range, but from 64 bits alone it cannot tell -1 from the largest value.
      const auto bits = static_cast<int64_t>(+number);
      if (bits < 0 && std::is_signed_v<U> != std::is_signed_v<T>) {
        detail::refuse("the argument " + std::to_string(number) + " does not fit its parameter");
      }
      return pp_signed_value(type_of<T>(), bits);
    }
  }

  pp_value value_;
};

// A struct for a parameter that takes one by value. It must outlive this.
template <typename T>
class Struct {
  static_assert(type_of<T>() == PP_TYPE_RECORD, "a struct must be trivially copyable");

 public:
  static constexpr size_t kRecordSize = sizeof(T);

  Struct(const T& value) : value_(&value) {}

  pp_value get() const noexcept { return pp_host_value(PP_TYPE_RECORD, value_, 1, sizeof(T)); }

 private:
  const T* value_;
};

// The elements for a parameter of type `T*`: a pointer with a length, a host array, a Buffer or a
// Slice. Their type must be stored as `T` is, and they may be const only if `T` is.
template <typename T>
class Array {
  static_assert(type_of<T>() != PP_TYPE_VOID, "elements are numbers or plain structs");

  static constexpr bool kIsRecord = type_of<T>() == PP_TYPE_RECORD;

  template <typename U>
  using IfFits = std::enable_if_t<(kIsRecord ? std::is_same_v<const U, const T>
                                             : type_of<U>() == type_of<T>()) &&
                                      (std::is_const_v<T> || !std::is_const_v<U>),
                                  int>;

 public:
  static constexpr size_t kRecordSize = kIsRecord ? sizeof(T) : 0;

  template <typename U, typename Integer, IfFits<U> = 0,
            std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  Array(U* data, Integer size) : value_(to_value(Span<U>(data, static_cast<size_t>(size)))) {}

  template <typename Source, IfFits<typename detail::ElementsOf<Source>::Element> = 0>
  Array(Source&& source)  // NOLINT(bugprone-forwarding-reference-overload): never for an Array.
      : value_(to_value(elements(std::forward<Source>(source)))) {}

  pp_value get() const noexcept { return value_; }

 private:
  template <typename U>
  static pp_value to_value(Span<U> span) {
    return pp_host_value(type_of<T>(), span.data(), span.size(), sizeof(T));
  }

  template <typename U>
  static pp_value to_value(Slice<U> slice) {
    return pp_buffer_value(type_of<T>(), slice.get());
  }

  pp_value value_;
};

// A field of a stencil file: a row-major view of a host array or a buffer, with the grid's extents.
// With one dimension, the array itself will do.
template <typename T, size_t Rank>
class Field {
 public:
  static constexpr size_t kRecordSize = 0;

  template <typename Flat, std::enable_if_t<std::is_constructible_v<Array<T>, Flat>, int> = 0>
  Field(const BasicView<Flat, Rank, Order::RowMajor>& view) : array_(view.row_major()) {
    for (size_t axis = 0; axis < Rank; ++axis) {
      extents_[axis] = static_cast<int64_t>(view.extent(axis));
    }
  }

  template <typename Source, typename Flat = detail::ElementsOf<Source>,
            std::enable_if_t<Rank == 1 && std::is_constructible_v<Array<T>, Flat>, int> = 0>
  Field(Source&& source)  // NOLINT(bugprone-forwarding-reference-overload): never for a Field.
      : Field(row_major(std::forward<Source>(source), elements(source).size())) {}

  pp_value get() const noexcept { return array_.get(); }
  pp_shape shape() const noexcept { return {extents_, Rank}; }

 private:
  Array<T> array_;
  int64_t extents_[Rank];
};

}  // namespace pp

#endif
