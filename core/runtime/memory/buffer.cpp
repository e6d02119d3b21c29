#include "memory/buffer.hpp"

#include <cstring>
#include <memory>

#include "support/log.hpp"

namespace pp::runtime {

Buffer::Buffer(Context& context, uint64_t size, bool is_mailbox)
    : context_(context),
      owned_(size),
      host_(owned_->data()),
      size_(size),
      borrowed_(false),
      is_mailbox_(is_mailbox) {
  host_valid_.add(whole());
  zero_.add(whole());
}

Buffer::Buffer(Context& context, std::byte* borrowed, uint64_t size)
    : context_(context),
      host_(borrowed),
      size_(size),
      borrowed_(true),
      address_bits_(reinterpret_cast<uintptr_t>(borrowed)),
      loan_{.bytes = {address_bits_, address_bits_ + size}} {
  host_valid_.add(whole());
}

Buffer::~Buffer() {
  {
    const std::lock_guard lock(mutex_);  // another thread may be evicting it
    for (Replica& replica : replicas_) {
      detach(replica);
    }
  }
  if (borrowed_ || is_imported()) {
    context_->loans().end(*this);
  }
}

void Buffer::release() {
  if (!drop()) {
    return;
  }
  const std::unique_ptr<Buffer> self(this);
  if (borrowed_) {
    trail_.note_return(*context_);
    const std::lock_guard lock(mutex_);
    acquire_host(whole(), PP_ACCESS_READ, nullptr);
  } else if (is_imported()) {
    const std::lock_guard lock(mutex_);
    mappings_.clear();
    return_home();
    home_->finish();
  }
}

uint32_t Buffer::alignment() const {
  const uint64_t bits = address_bits_ | kAlignment;
  return static_cast<uint32_t>(bits & -bits);
}

std::byte* Buffer::host_at(uint64_t offset) {
  if (host_ == nullptr) {
    host_ = owned_.emplace(footprint(whole())).data() + skew();
  }
  return host_ + offset;
}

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
  gather(range, [&](const Replica& holder, Range part) {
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
        replica.device->transfers().upload(address(replica, part.begin),
                                           in + (part.begin - range.begin), part.size());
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

// ---- A launch's side ----

void Buffer::check_unmapped(Range range, pp_access access) const {
  for (const Mapping& mapping : mappings_) {
    require(!mapping.range.overlaps(range) || !(writes(access) || writes(mapping.access)),
            "the launch conflicts with bytes ", mapping.range.begin, " to ", mapping.range.end,
            " of a buffer, which are mapped; unmap them first");
  }
}

uint64_t Buffer::count_missing(const Device& device, Range range, pp_access access,
                               std::span<uint64_t> downloads) const {
  if (is_home(device) || !reads(access)) {
    return 0;
  }
  uint64_t uploads = 0;
  const auto add_missing = [&](Range missing) {
    uploads += missing.size() - zero_.count(missing);
    host_valid_.for_each_gap(missing, [&](Range gap) {
      uint64_t left = gap.size();
      for (const Replica& holder : replicas_) {
        const uint64_t bytes = std::min(left, holder.valid.count(gap));
        downloads[holder.device->rank()] += bytes;
        left -= bytes;
      }
    });
  };
  if (const Replica* own = device.in_place() ? nullptr : find(device)) {
    own->valid.for_each_gap(range, add_missing);
  } else {
    add_missing(range);
  }
  return device.in_place() ? 0 : uploads;
}

bool Buffer::covers(const Device& device, Range range) const {
  const Replica* replica = find(device);
  return replica != nullptr && replica->window.contains(range);
}

void Buffer::attach(Device& device, Range window, Block block) {
  replicas_.push_back({&device, window, block, skew() - window.begin, false});
  const std::lock_guard lock(device.hardware().mutex);
  device.hardware().residents.emplace(this, &device);
}

void Buffer::attach_in_place(Device& device, Range window) {
  Block block{nullptr, window.size()};
  device.check(device.plugin().memory_wrap(device.handle(), host_at(window.begin), block.size,
                                           &block.memory),
               "sharing host memory");
  replicas_.push_back({&device, window, block, -window.begin, true});
}

void Buffer::evict(Device& device) {
  if (!has_replica(device) || is_home(device)) {
    return;
  }
  log(PP_LOG_DEBUG, "evicting a buffer of ", size_, " bytes from ", device.id());
  const Clock::time_point start = Clock::now();
  device.drain();
  forget_failed_devices();
  Replica& replica = replica_on(device);
  replica.valid.for_each_part(whole(), [&](Range part) { fetch(part); });
  const uint64_t bytes = replica.block.size;
  detach(replica);
  std::erase_if(replicas_, [&](const Replica& each) { return each.device == &device; });
  if (!device.in_place()) {
    ++device.statistics().evictions;
    context_->observers().evicted(device, bytes, start);
  }
}

void Buffer::prepare(Device& device, Range range, pp_access access) {
  Replica& replica = replica_on(device);
  if (replica.in_place) {
    acquire_host(range, access, &device);
    return;
  }
  if (reads(access) && !replica.valid.contains(range)) {
    replica.valid.for_each_gap(range, [&](Range gap) { send(replica, gap); });
  }
}

void Buffer::record_use(Device& device, Range range, pp_access access, uint64_t serial) {
  Replica& replica = replica_on(device);
  if (replica.in_place) {
    if (device.has_finished(replica.serial)) {
      replica.reading.clear();
      replica.writing.clear();
    }
    replica.serial = serial;
    (writes(access) ? replica.writing : replica.reading).add(range);
  }
  if (writes(access)) {
    mark_written(range, replica.in_place ? nullptr : &replica);
  }
}

void Buffer::lose(Range range) {
  if (home_ != nullptr) {
    return;  // the application sees shared memory as it is
  }
  host_valid_.remove(range);
  for (Replica& replica : replicas_) {
    replica.valid.remove(range);
  }
}

// ---- Coherence ----

Buffer::Replica& Buffer::replica_on(const Device& device) {
  return *std::ranges::find(replicas_, &device, &Replica::device);
}

void Buffer::detach(Replica& replica) noexcept {
  Device& device = *replica.device;
  if (replica.in_place || &device == importer_) {
    if (!device.has_finished(replica.serial)) {
      device.drain();
    }
    device.free_memory(replica.block.memory);
    return;
  }
  device.pool().release(replica.block);
  const std::lock_guard lock(device.hardware().mutex);
  device.hardware().residents.erase({this, &device});
}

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
  for (const Replica& replica : replicas_) {
    missing.for_each_part(range, [&](Range gap) {
      replica.valid.for_each_part(gap, [&](Range part) {
        receive(replica, part);
        missing.remove(part);
      });
    });
  }
  missing.for_each_part(range, [&](Range gap) { raise_lost(gap); });
}

void Buffer::download(const Replica& holder, Range range, std::byte* out) const {
  const DeviceAddress start = address(holder, range.begin);
  if (holder.block.visible == nullptr) {
    holder.device->transfers().download(out, start, range.size());
    return;
  }
  holder.device->finish();
  std::memcpy(out, holder.block.visible + start.offset, range.size());
  holder.device->statistics().bytes_moved += range.size();
}

void Buffer::fetch(Range range) {
  gather(range, [&](const Replica& holder, Range part) {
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

void Buffer::send(Replica& replica, Range range) {
  Device& device = *replica.device;
  acquire_host(range, PP_ACCESS_READ, nullptr);
  zero_.for_each_part(range, [&](Range part) {
    const Device::Batch batch(device);
    const DeviceAddress start = address(replica, part.begin);
    device.check_queue(
        device.plugin().fill(batch.queue(), start.memory, start.offset, part.size(), 0),
        "clearing memory");
  });
  zero_.for_each_gap(range, [&](Range part) {
    device.transfers().upload(address(replica, part.begin), host_ + part.begin, part.size());
  });
  replica.valid.add(range);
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
