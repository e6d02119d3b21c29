#pragma once

#include <optional>

#include "gpu.hpp"

namespace pp::webgpu {

class Event : public sdk::Event {
 public:
  Event(Gpu& gpu, bool is_timed);

  void record();
  void wait() override;
  bool reached() override;
  double seconds_since(sdk::Event& start) override;

 private:
  uint64_t ticks();

  Gpu& gpu_;
  bool is_timed_;
  uint64_t submission_ = 0;
  std::optional<uint64_t> ticks_;
  // Null where the device has no clock.
  Owned<WGPUQuerySet> query_;
  Owned<WGPUBuffer> resolved_;
  Owned<WGPUBuffer> readable_;
};

}  // namespace pp::webgpu
