#include "device/peers.hpp"

#include <perfport/plugin_peer.h>

#include <utility>

#include "context.hpp"

namespace pp::runtime {

// The source must be able to wait for the copy, so they are connected both ways.
bool Peers::reaches(Device& source) {
  const std::lock_guard lock(mutex_);
  auto known = std::ranges::find(sources_, &source, &Source::device);
  if (known == sources_.end()) {
    const auto extension = device_.plugin().extension;
    const auto* table = static_cast<const pp_plugin_peer*>(
        extension != nullptr && source.route().plugin == device_.route().plugin
            ? extension(PP_EXTENSION_PEER)
            : nullptr);
    const bool is_reached = table != nullptr && table->struct_size >= sizeof *table &&
                            table->connect(device_.handle(), source.handle()) == PP_OK &&
                            table->connect(source.handle(), device_.handle()) == PP_OK;
    if (is_reached) {
      device_.queues().open_peer_queue();
    }
    known = sources_.insert(known, {&source, is_reached});
  }
  return known->is_reached && !source.failed();
}

uint64_t Peers::copy(DeviceAddress destination, Horizon after, Device& source, DeviceAddress from,
                     Horizon written, uint64_t size) {
  source.transfers().add_barrier(written);
  device_.transfers().add_barrier(after);
  std::array<pp_backend_event*, kQueues> events{};
  for (size_t queue = 0; queue < kQueues; ++queue) {
    events[queue] = source.queues().event_after(written.serials[queue]);
  }
  {
    const std::lock_guard lock(mutex_);
    std::ranges::find(sources_, &source, &Source::device)->unchecked.add(written);
  }
  Receivers receivers;
  device_.context().observers().before_peer_copy(device_, source, size, receivers);
  const Device::Batch batch(device_, {.after = after, .queue = kPeerQueue, .marks_end = true});
  const pp_plugin& plugin = device_.plugin();
  for (pp_backend_event* event : events) {
    if (event != nullptr) {
      device_.check_queue(plugin.queue_wait(batch.queue(), event), "waiting for a peer");
    }
  }
  const bool is_timed = !receivers.all().empty() && device_.timer().begin(batch.queue(), receivers);
  const pp_copy copy = make_copy(destination, from, size);
  device_.check_queue(plugin.copy(batch.queue(), &copy), "copying from a peer");
  if (is_timed) {
    device_.timer().end(batch.queue(), batch.serial(), receivers);
  }
  device_.statistics().bytes_moved += size;
  return batch.serial();
}

uint64_t Peers::follow(size_t queue, Device& reader, uint64_t serial) {
  pp_backend_event* const event = reader.queues().event_after(serial);
  const Device::Batch batch(device_, {.queue = queue});
  if (event != nullptr) {
    device_.check_queue(device_.plugin().queue_wait(batch.queue(), event), "waiting for a peer");
  }
  return batch.serial();
}

void Peers::check_sources() {
  std::unique_lock lock(mutex_);
  for (size_t i = 0; i < sources_.size(); ++i) {
    Device& source = *sources_[i].device;
    const Horizon relied = std::exchange(sources_[i].unchecked, {});
    if (relied.latest() == 0) {
      continue;
    }
    lock.unlock();
    bool is_sound = true;
    try {
      source.peers().check_sources();
    } catch (const Error&) {
      is_sound = false;
    }
    source.drain(relied);
    if (!is_sound || !source.has_finished(relied)) {
      device_.lose(concat("with one that it had copied from: ", source.failure()));
    }
    lock.lock();
  }
}

}  // namespace pp::runtime
