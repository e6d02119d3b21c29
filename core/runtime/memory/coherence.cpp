// The part of Buffer that moves bytes, for the host and for launches.
#include <cstring>

#include "memory/buffer.hpp"
#include "support/log.hpp"

namespace pp::runtime {

// ---- The host's side ----

std::byte* Buffer::map(Range range, pp_access access) {
  const std::lock_guard lock(mutex_);
  std::byte* data = host_at(range.begin);
  try {
    acquire_host(range, access, nullptr);
  } catch (...) {
    forget_visit();
    throw;
  }
  if (writes(access)) {
    mark_written(range, nullptr);
  }
  mappings_.push_back({range, access});
  return data;
}

void Buffer::unmap(Range range) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(mappings_, range, &Mapping::range);
  require(found != mappings_.end(), "bytes ", range.begin, " to ", range.end,
          " of the buffer are not mapped as one view");
  mappings_.erase(found);
  return_home();
}

// Straight from where the data is, so that reading a result costs the host no second copy.
void Buffer::read(Range range, std::byte* out) {
  const std::lock_guard lock(mutex_);
  forget_failed_devices();
  await_in_place(range, PP_ACCESS_READ, nullptr);
  host_valid_.for_each_part(range, [&](Range part) {
    std::memmove(out + (part.begin - range.begin), host_ + part.begin, part.size());
  });
  gather(range, [&](Replica& holder, Range part) {
    download(holder, part, out + (part.begin - range.begin));
  });
}

void Buffer::write(Range range, const std::byte* in) {
  const std::lock_guard lock(mutex_);
  forget_failed_devices();
  await_in_place(range, PP_ACCESS_DISCARD, nullptr);
  zero_.remove(range);
  const auto write_host = [&](Range part) {
    std::memmove(host_at(part.begin), in + (part.begin - range.begin), part.size());
    host_valid_.add(part);
  };
  uint64_t bytes_on_one_device = 0;
  for (Replica& replica : replicas_) {
    try {
      replica.valid.for_each_part(range, [&](Range part) {
        upload(replica, part, in + (part.begin - range.begin), replica.queue);
      });
    } catch (const Error& error) {
      log(PP_LOG_WARNING, error.what());
      replica.valid.remove(range);  // the host takes the data instead
    }
    bytes_on_one_device = std::max(bytes_on_one_device, replica.valid.count(range));
  }
  host_valid_.for_each_part(range, write_host);
  if (bytes_on_one_device < range.size()) {
    host_valid_.for_each_gap(range, [&](Range gap) {
      const auto holds = [&](const Replica& replica) { return replica.valid.contains(gap); };
      if (std::ranges::none_of(replicas_, holds)) {
        write_host(gap);
      }
    });
  }
  return_home();
}

// ---- Keeping copies valid ----

void Buffer::forget_failed_devices() {
  for (Replica& replica : replicas_) {
    if (!replica.device->failed()) {
      continue;
    }
    if (!replica.device->has_finished(replica.serial)) {
      replica.writing.for_each_part(whole(), [&](Range part) { host_valid_.remove(part); });
    }
    replica.valid.clear();
    replica.reading.clear();
    replica.writing.clear();
  }
}

// Waits for queued work that conflicts with this access to the host's copy.
void Buffer::await_in_place(Range range, pp_access access, const Device* except) {
  for (Replica& replica : replicas_) {
    Device& device = *replica.device;
    if (&device != except && replica.in_place && is_home(device)) {
      device.note_foreign_work();
      device.finish();
    } else if (&device != except && !device.has_finished(replica.serial) &&
               (replica.writing.overlaps(range) ||
                (writes(access) && replica.reading.overlaps(range)))) {
      device.finish();
    }
  }
}

// Offers each part of the range that the host lacks, once, with a device that has it. Saves all
// that it can before it reports a loss.
template <typename Receive>
void Buffer::gather(Range range, const Receive& receive) {
  if (host_valid_.contains(range)) {
    return;
  }
  RangeSet missing;
  host_valid_.for_each_gap(range, [&](Range gap) { missing.add(gap); });
  for (Replica& replica : replicas_) {
    missing.for_each_part(range, [&](Range gap) {
      replica.valid.for_each_part(gap, [&](Range part) {
        receive(replica, part);
        missing.remove(part);
      });
    });
  }
  missing.for_each_part(range, [&](Range gap) { raise_lost(gap); });
}

void Buffer::download(Replica& holder, Range range, std::byte* out) {
  Device& device = *holder.device;
  const DeviceAddress start = address(holder, range.begin);
  Horizon after;
  if (holder.block.visible != nullptr) {
    holder.hazards.collect(whole(), true, after);  // a plugin promises nothing while it is in use
    device.transfers().read_visible(out, holder.block.visible + start.offset, range.size(), after);
    return;
  }
  holder.hazards.collect(range, false, after);
  const uint64_t writer = device.queues().unfinished(after).latest();
  holder.is_watched = holder.is_watched || (writer != 0 && device.queues().is_followed(writer));
  device.transfers().download(out, start, range.size(), after);
}

void Buffer::upload(Replica& replica, Range range, const std::byte* in, size_t queue) {
  Device& device = *replica.device;
  follow_borrowers(replica, range, queue);
  Horizon after;
  replica.hazards.collect(range, true, after);
  const uint64_t serial =
      device.transfers().upload(address(replica, range.begin), in, range.size(), after, queue);
  if (serial != 0) {
    replica.hazards.add(range, true, serial, device.queues());
  }
}

void Buffer::clear(Replica& replica, Range range, size_t queue) {
  Device& device = *replica.device;
  follow_borrowers(replica, range, queue);
  Order order{.queue = queue};
  replica.hazards.collect(range, true, order.after);
  const Device::Batch batch(device, order);
  const DeviceAddress start = address(replica, range.begin);
  device.check_queue(
      device.plugin().fill(batch.queue(), start.memory, start.offset, range.size(), 0),
      "clearing memory");
  replica.hazards.add(range, true, batch.serial(), device.queues());
}

void Buffer::fetch(Range range) {
  gather(range, [&](Replica& holder, Range part) {
    await_in_place(part, PP_ACCESS_DISCARD, nullptr);
    download(holder, part, host_at(part.begin));
    host_valid_.add(part);
  });
}

// Makes the host's copy ready for the host, or for `user`, whose queue orders its own work.
void Buffer::acquire_host(Range range, pp_access access, const Device* user) {
  forget_failed_devices();
  await_in_place(range, access, user);
  if (reads(access)) {
    fetch(range);
  }
}

void Buffer::send(Replica& replica, Range range, size_t queue) {
  take_from_peers(replica, range);
  replica.valid.for_each_gap(range, [&](Range gap) {
    acquire_host(gap, PP_ACCESS_READ, nullptr);
    zero_.for_each_part(gap, [&](Range part) { clear(replica, part, queue); });
    zero_.for_each_gap(gap, [&](Range part) { upload(replica, part, host_ + part.begin, queue); });
    replica.valid.add(gap);
  });
}

// Leaves the range valid only in `holder`, or on the host if that is null.
void Buffer::mark_written(Range range, Replica* holder) {
  zero_.remove(range);
  for (Replica& replica : replicas_) {
    if (&replica != holder) {
      replica.valid.remove(range);
    }
  }
  if (holder == nullptr) {
    host_valid_.add(range);
  } else {
    host_valid_.remove(range);
    holder->valid.add(range);
  }
}

void Buffer::raise_lost(Range range) const {
  std::string causes;
  for (const std::unique_ptr<Device>& device : context_->devices()) {
    if (device->started() && device->failed()) {
      causes += concat("; ", device->failure());
    }
  }
  fail(PP_ERROR_DATA_LOST, "bytes ", range.begin, " to ", range.end, " of a buffer were lost ",
       causes.empty() ? "in a launch that failed partway" : "with the device that held them",
       causes);
}

}  // namespace pp::runtime
