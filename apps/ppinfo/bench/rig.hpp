// One device in a context of its own, with the kernels of kernels/bench.* and a way to time them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "common/handles.hpp"

namespace pp::apps {

class Rig {
 public:
  struct Scalars {
    int64_t n;
    int64_t per_lane;
    int32_t rounds = 0;
    int32_t one = 1;
  };

  explicit Rig(const std::string& id);

  int64_t capability(const char* name) const { return pp_device_capability(device_, name); }
  uint64_t memory_bytes() const { return info_.memory_bytes; }

  // Whether a lane is a thread that takes a long run of elements, as on a CPU.
  bool has_wide_lanes() const;
  uint32_t group_size() const;

  // The host's array is the device's until the buffer is released.
  template <typename T>
  Buffer lend(std::vector<T>& values) const {
    const pp_host_span span = {values.data(), values.size() * sizeof(T)};
    pp_view view{};
    check(pp_buffer_borrow(context_.get(), &span, 1, &view));
    return Buffer(view.buffer);
  }

  template <typename T>
  Buffer upload(const std::vector<T>& values) const {
    auto buffer = create<Buffer>(pp_buffer_create, context_.get(), values.size() * sizeof(T));
    check(pp_buffer_write(whole(buffer), values.data()));
    return buffer;
  }

  Kernel kernel(const char* entry) const;
  void launch(const Kernel& kernel, const Buffer& y, const Buffer& x, Scalars scalars) const;
  void finish() const { check(pp_context_finish(context_.get())); }

  // The median time of `action`, in batches that end when the device has finished.
  double seconds_each(const std::function<void()>& action) const;

 private:
  std::string source_for(std::string_view entry) const;

  Context context_;
  pp_device* device_ = nullptr;
  pp_device_info info_;
};

double seconds_for(const std::function<void()>& action);

}  // namespace pp::apps
