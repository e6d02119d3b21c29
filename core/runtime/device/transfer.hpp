// Copies between ordinary host memory and a device's own. They are ordered with the device's other
// work, and are done with the host memory when they return.
#pragma once

#include <perfport/plugin.h>

#include <array>
#include <cstddef>
#include <functional>
#include <mutex>
#include <vector>

namespace pp::runtime {

class Device;

struct DeviceAddress {
  pp_backend_memory* memory;
  uint64_t offset;

  DeviceAddress operator+(uint64_t bytes) const { return {memory, offset + bytes}; }
};

class Transfers {
 public:
  explicit Transfers(Device& device) : device_(device) {}

  void upload(DeviceAddress destination, const std::byte* source, uint64_t size);
  void download(std::byte* destination, DeviceAddress source, uint64_t size);

  // Frees the staging memory of an idle device.
  void close() noexcept;

 private:
  // Pinned memory for one chunk, and the event after the last copy that used it.
  struct Stage {
    void* host = nullptr;
    pp_backend_event* event = nullptr;
    bool busy = false;
  };
  // One copying thread's ring: it works on one stage while the device works on the other.
  using Lane = std::array<Stage, 2>;
  // The chunks of one lane: every `stride` bytes from `first`.
  using LaneJob = std::function<void(Lane& lane, uint64_t first, uint64_t stride)>;

  void upload_small(DeviceAddress destination, const std::byte* source, uint64_t size);
  bool download_small(std::byte* destination, DeviceAddress source, uint64_t size);
  bool run_staged(uint64_t size, const LaneJob& job);
  bool open_lane();
  void close_lane(const Lane& lane) noexcept;
  void enqueue(const pp_copy& copy, Stage* stage = nullptr);
  void wait(Stage& stage);

  Device& device_;

  std::mutex outbox_mutex_;
  std::vector<std::byte> outbox_;  // holds small uploads until the queue has passed them
  size_t outbox_used_ = 0;

  std::mutex inbox_mutex_;
  void* inbox_ = nullptr;  // pinned, for small downloads

  std::mutex lanes_mutex_;
  std::vector<Lane> lanes_;
};

}  // namespace pp::runtime
