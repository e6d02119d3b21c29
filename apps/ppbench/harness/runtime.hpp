// The devices to measure, and typed arrays that live on them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "common/handles.hpp"
#include "harness/data.hpp"

namespace pp::bench {

using apps::check;

struct Device {
  pp_context* context;
  pp_device* handle;
  std::string id;
  std::string name;
  std::string dialect;
  // Of the same card, whichever route this is.
  std::optional<int> cuda_ordinal;
  bool is_cpu = false;
};

// Every route to every piece of hardware, best first, but for those that have to be named.
std::vector<Device> every_device(pp_context* context);

// The named devices, each of which must have a baseline. No name stands for the context's own
// setting, and "auto" for the CPU's native route and every route to a CUDA card.
std::vector<Device> select_devices(pp_context* context, const std::vector<std::string>& names);

// A view that knows its elements. With a const T, it is only read.
template <typename T>
struct View {
  pp_view bytes;
};

// Gives the host a view's current data while it lives.
template <typename T>
class Mapping {
 public:
  explicit Mapping(View<T> view,
                   pp_access access = std::is_const_v<T> ? PP_ACCESS_READ : PP_ACCESS_READ_WRITE)
      : mapping_(view.bytes, access), count_(view.bytes.size / sizeof(T)) {}

  T* data() const { return mapping_.data<T>(); }
  std::span<T> span() const { return {data(), count_}; }

 private:
  apps::Mapping mapping_;
  std::size_t count_;
};

// A buffer that the core owns, and that stays on the device that used it.
template <typename T>
class Array {
 public:
  Array(pp_context* context, long count)
      : count_(count),
        buffer_(apps::create<apps::Buffer>(pp_buffer_create, context, count * sizeof(T))) {}

  View<const T> first(long count) const { return {{buffer_.get(), 0, count * sizeof(T)}}; }
  View<const T> in() const { return first(count_); }
  View<T> out() const { return {in().bytes}; }

 private:
  long count_;
  apps::Buffer buffer_;
};

template <typename T>
Array<T> random_array(pp_context* context, long count, std::uint64_t seed) {
  Array<T> array(context, count);
  fill_random(Mapping(array.out(), PP_ACCESS_DISCARD).span(), seed);
  return array;
}

}  // namespace pp::bench
