// Copies between ordinary host memory and a device's own. They follow the given work and every
// barrier, and are done with the host memory when they return.
//
// Latency is all that a small copy costs, so it joins the kernels in their queue. For a larger one
// the host waits for that work alone, and then uses a channel.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "device/channel.hpp"
#include "device/horizon.hpp"

namespace pp::runtime {

class Transfers {
 public:
  explicit Transfers(Device& device) : device_(device) {}

  void open();

  // Returns the serial of the copy if it is still on its way, in `queue`, and otherwise 0.
  uint64_t upload(DeviceAddress destination, const std::byte* source, uint64_t size,
                  Horizon after = {}, size_t queue = kMainQueue);
  void download(std::byte* destination, DeviceAddress source, uint64_t size, Horizon after = {});
  // The same from host memory that the device stores into.
  void read_visible(std::byte* destination, const std::byte* source, uint64_t size, Horizon after);

  // There and back, for placement alone: neither is counted or shown as the application's.
  void exercise(DeviceAddress far, std::byte* near, uint64_t size);

  // Adds what every copy must follow.
  void add_barrier(Horizon& after);

  // Frees the queues and staging memory of an idle device.
  void close() noexcept;

 private:
  uint64_t upload_in_queue(DeviceAddress destination, const std::byte* source, uint64_t size,
                           const Horizon& after, size_t queue);
  bool download_in_queue(std::byte* destination, DeviceAddress source, uint64_t size,
                         const Horizon& after);
  uint64_t enqueue(const pp_copy& copy, const Horizon& after, size_t queue);

  void report(Direction direction, uint64_t size, Clock::time_point start, bool was_alone);

  Device& device_;
  Copiers copiers_;
  Channel uploads_{device_, Direction::kUpload, copiers_};
  Channel downloads_{device_, Direction::kDownload, copiers_};

  std::mutex outbox_mutex_;
  std::vector<std::byte> outbox_;  // holds small uploads until their queues have passed them
  size_t outbox_used_ = 0;
  Horizon outbox_readers_;

  std::mutex inbox_mutex_;
  void* inbox_ = nullptr;  // pinned, for small downloads
  uint64_t inbox_uses_ = 0;
};

}  // namespace pp::runtime
