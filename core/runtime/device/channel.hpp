// A queue for the copies of one direction, and the pinned memory that they go through in chunks:
// the host's threads copy one chunk while the link carries another.
//
// The queue holds no other work and never waits for any, and a transfer is over when it returns.
// So it overlaps whatever kernels are running, and the time that it takes is its own.
#pragma once

#include <perfport/plugin.h>

#include <array>
#include <mutex>

#include "device/copiers.hpp"
#include "observe/observers.hpp"

namespace pp::runtime {

struct DeviceAddress {
  pp_backend_memory* memory;
  uint64_t offset;

  DeviceAddress operator+(uint64_t bytes) const { return {memory, offset + bytes}; }
};

pp_copy make_copy(Direction direction, DeviceAddress address, std::byte* host, uint64_t size);
pp_copy make_copy(DeviceAddress destination, DeviceAddress source, uint64_t size);

class Channel {
 public:
  Channel(Device& device, Direction direction, Copiers& copiers)
      : device_(device), direction_(direction), copiers_(copiers) {}

  void open();
  // Returns when it began, after any setting up and any other thread's transfer.
  Clock::time_point transfer(DeviceAddress address, std::byte* host, uint64_t size);
  void close() noexcept;

 private:
  static constexpr size_t kStages = 4;

  bool prepare(uint64_t size);
  void upload(DeviceAddress destination, const std::byte* source, uint64_t size);
  void download(std::byte* destination, DeviceAddress source, uint64_t size);
  std::byte* stage(uint64_t chunk) const;
  void enqueue(DeviceAddress address, std::byte* host, uint64_t size);
  void mark(uint64_t chunk);
  void await(uint64_t chunk);
  void finish();

  Device& device_;
  const Direction direction_;
  Copiers& copiers_;

  std::mutex mutex_;
  pp_backend_queue* queue_ = nullptr;
  void* pinned_ = nullptr;
  std::array<pp_backend_event*, kStages> events_{};
};

}  // namespace pp::runtime
