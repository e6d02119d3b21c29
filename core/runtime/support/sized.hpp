// Structs that start with `struct_size`, which the other side may know as shorter or longer.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "support/error.hpp"

namespace pp::runtime {

template <typename T>
size_t shared_size(const T* given, const char* name) {
  require(given != nullptr, "the ", name, " is NULL");
  require(given->struct_size >= sizeof(size_t), "the struct_size of the ", name,
          " is not set; initialise it with PP_INIT");
  return std::min(given->struct_size, sizeof(T));
}

template <typename T>
T read_sized(const T* given, const char* name) {
  T value{};
  std::memcpy(&value, given, shared_size(given, name));
  value.struct_size = sizeof(T);
  return value;
}

template <typename T>
void write_sized(T* out, T value, const char* name) {
  const size_t size = shared_size(out, name);
  value.struct_size = out->struct_size;
  std::memcpy(out, &value, size);
}

template <typename T>
std::span<T> read_array(T* items, size_t count, const char* name) {
  require(items != nullptr || count == 0, "the array of ", name, " is NULL");
  return {items, count};
}

}  // namespace pp::runtime
