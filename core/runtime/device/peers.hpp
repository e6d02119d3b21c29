// The other devices that one can copy from without the host.
#pragma once

#include <mutex>
#include <vector>

#include "device/channel.hpp"
#include "device/horizon.hpp"

namespace pp::runtime {

class Peers {
 public:
  explicit Peers(Device& device) : device_(device) {}

  // Asks the plugin, the first time. Both devices have started.
  bool reaches(Device& source);

  // Enqueues a copy that follows `after` here and `written` there, and gives its serial.
  uint64_t copy(DeviceAddress destination, Horizon after, Device& source, DeviceAddress from,
                Horizon written, uint64_t size);

  // Enqueues, in `queue`, only a wait for a batch of a device that has copied from this one.
  uint64_t follow(size_t queue, Device& reader, uint64_t serial);

  // Before the host trusts this device's data: loses it if any came from work that then failed.
  void check_sources();

 private:
  struct Source {
    Device* device;
    bool is_reached = false;
    Horizon unchecked;  // its work that copies have relied on
  };

  Device& device_;
  std::mutex mutex_;
  std::vector<Source> sources_;
};

}  // namespace pp::runtime
