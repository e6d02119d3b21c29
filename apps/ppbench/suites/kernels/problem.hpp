// The arguments of one call of a program, in a form that every side can take.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "harness/data.hpp"
#include "harness/function.hpp"

namespace pp::bench {

// What an array holds before the call. An array of structs is described by its members' type.
struct HostArray {
  enum class Role { Input, Result, Scratch };

  pp_type element;
  std::size_t size;
  std::shared_ptr<std::byte[]> bytes;  // Null: poison.
  Role role;
};

template <typename T>
HostArray output(long count) {
  return {kElementType<T>, count * sizeof(T), nullptr, HostArray::Role::Result};
}

template <typename T>
HostArray scratch(long count) {
  return {kElementType<T>, count * sizeof(T), nullptr, HostArray::Role::Scratch};
}

// For the caller to fill through elements().
template <typename T>
HostArray blank_input(long count) {
  return {kElementType<T>, count * sizeof(T),
          std::shared_ptr<std::byte[]>(new std::byte[count * sizeof(T)]), HostArray::Role::Input};
}

template <typename T>
T* elements(const HostArray& array) {
  return reinterpret_cast<T*>(array.bytes.get());
}

template <typename T, typename Element>
HostArray input(long count, Element element) {
  HostArray array = blank_input<T>(count);
  parallel_for(count, [element, data = elements<T>(array)](long begin, long end) {
    for (long i = begin; i < end; ++i) {
      data[i] = static_cast<T>(element(i));
    }
  });
  return array;
}

// Makes an input a result too.
inline HostArray updated(HostArray array) {
  array.role = HostArray::Role::Result;
  return array;
}

struct Problem {
  template <typename... Arguments>
  explicit Problem(Arguments... given)  // NOLINT(performance-unnecessary-value-param)
  {
    (add(given), ...);
    call = [scalars = std::tuple(in_c(given)...)](void* function, std::span<void* const> pointers) {
      auto values = scalars;
      auto next = pointers.begin();
      std::apply([&](auto&... each) { (bind(each, next), ...); }, values);
      std::apply(reinterpret_cast<void (*)(decltype(in_c(given))...)>(function), values);
    };
  }

  std::vector<pp_value> arguments;  // An array's has no buffer yet.
  std::vector<HostArray> arrays;
  // Calls the program as C or CUDA compiled it, with a pointer for each array.
  std::function<void(void* function, std::span<void* const> pointers)> call;
  // The share of an integer result that may differ, where rounding decides it.
  double chaotic_share = 0;

 private:
  void add(const HostArray& array) {
    arguments.push_back({.kind = PP_VALUE_BUFFER});
    arrays.push_back(array);
  }
  void add(auto scalar) { arguments.push_back(to_value(scalar)); }

  static void* in_c(const HostArray&) { return nullptr; }
  template <typename T>
  static T in_c(T scalar) {
    return scalar;
  }

  static void bind(void*& pointer, auto& next) { pointer = *next++; }
  static void bind(auto&, auto&) {}
};

}  // namespace pp::bench
