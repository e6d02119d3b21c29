// The application's own device memory and streams. interop.h says what each plugin takes.
#ifndef PERFPORT_CPP_INTEROP_HPP
#define PERFPORT_CPP_INTEROP_HPP

#include <perfport/interop.h>

#include <perfport/cpp/buffer.hpp>

namespace pp {

// Elements in a device's memory, as its driver knows them.
template <typename T>
class NativeSpan {
 public:
  // A CUDA pointer, or a host pointer for a CPU device.
  NativeSpan(T* pointer, size_t size)
      : NativeSpan(const_cast<std::remove_const_t<T>*>(pointer), 0, size) {}

  // A handle such as a cl_mem, and where the elements start in it.
  NativeSpan(void* memory, uint64_t offset_bytes, size_t size)
      : span_{memory, offset_bytes, detail::bytes_of<T>(size)} {}

  pp_native_span get() const noexcept { return span_; }
  size_t size() const noexcept { return span_.size / sizeof(T); }

  // Only where the driver's memory is a pointer.
  T* data() const noexcept {
    return reinterpret_cast<T*>(static_cast<char*>(span_.memory) + span_.offset);
  }

 private:
  pp_native_span span_;
};

// A cudaStream_t or a cl_command_queue on a device. The application owns it.
class Stream {
 public:
  Stream(Device device, void* stream) noexcept : device_(std::move(device)), raw_(stream) {}

  // The stream of all the device's own work.
  explicit Stream(Device device) : device_(std::move(device)) {
    check(pp_device_get_stream(device_.get(), &raw_));
  }

  void* get() const noexcept { return raw_; }
  const Device& device() const noexcept { return device_; }

  // Perfport's later work on the device waits for all that is in the stream now.
  void hand_over() const { check(pp_device_wait_stream(device_.get(), raw_)); }

  // Later work in the stream waits for all that perfport has given the device.
  void take_back() const { check(pp_device_signal_stream(device_.get(), raw_)); }

 private:
  Device device_;
  void* raw_ = nullptr;
};

// The CUcontext or cl_context in which memory to lend must have been allocated.
inline void* driver_context(const Device& device) {
  void* context = nullptr;
  check(pp_device_get_driver_context(device.get(), &context));
  return context;
}

namespace detail {

template <typename Body, typename Release, typename... T>
auto lend_native(const Device& device, Body& body, Release release, NativeSpan<T>... arrays) {
  const pp_native_span spans[] = {arrays.get()...};
  pp_view views[sizeof...(T)];
  check(pp_buffer_import(device.get(), spans, sizeof...(T), views));
  return run_loan<T...>(views, body, release, std::index_sequence_for<T...>());
}

}  // namespace detail

// Lends device memory, with no copy, while `body` runs with a Slice of each array. The caller's own
// work on it must have finished. On return the device has finished too.
template <typename Body, typename... T>
auto lend(const Device& device, Body&& body, NativeSpan<T>... arrays) {
  return detail::lend_native(device, body, pp_buffer_release, arrays...);
}

// The same without blocking the host: the work of `body` runs after what is in the stream, and
// before what is put there afterwards.
template <typename Body, typename... T>
auto lend(const Stream& stream, Body&& body, NativeSpan<T>... arrays) {
  stream.hand_over();
  const auto release = [&](pp_buffer* buffer) {
    return pp_buffer_release_to_stream(buffer, stream.get());
  };
  return detail::lend_native(stream.device(), body, release, arrays...);
}

// The other way: brings a Buffer or a Slice to the stream's device, and calls `body` with its
// NativeSpan. What `body` puts in the stream is ordered with perfport's work before and after.
template <typename Body, typename Resident>
auto with_exported(const Stream& stream, Body&& body, Resident&& array) {
  const auto slice = elements(std::forward<Resident>(array));
  using T = typename decltype(slice)::Element;
  pp_device* const device = stream.device().get();
  pp_native_span span = {};
  check(pp_buffer_export(slice.get(), device, &span));
  const auto use = [&] {
    stream.take_back();
    return detail::scoped(
        [&] { return body(NativeSpan<T>(span.memory, span.offset, slice.size())); },
        [&] { return pp_device_wait_stream(device, stream.get()); });
  };
  return detail::scoped(use, [&] { return pp_buffer_unexport(slice.get().buffer); });
}

}  // namespace pp

#endif
