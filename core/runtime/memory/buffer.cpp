#include "memory/buffer.hpp"

#include <memory>

#include "placement/hooks.hpp"
#include "support/log.hpp"

namespace pp::runtime {

Buffer::Buffer(Context& context, uint64_t size, Kind kind)
    : context_(context),
      owned_(std::in_place, size, kind == Kind::kSparse),
      host_(owned_->data()),
      size_(size),
      borrowed_(false),
      is_mailbox_(kind == Kind::kMailbox) {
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
    note_host_arrival(*context_);
    const std::lock_guard lock(mutex_);
    acquire_host(whole(), PP_ACCESS_READ, nullptr);
    note_return(*this);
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

void Buffer::attach(Device& device, Range window, const Block& block) {
  Replica& replica =
      replicas_.emplace_back(Replica{&device, window, block, skew() - window.begin, false});
  for (const uint64_t serial : device.queues().unfinished(block.users).serials) {
    if (serial != 0) {
      replica.hazards.add(window, true, serial, device.queues());
    }
  }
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

bool Buffer::can_change_memory(const Device& device) const {
  const Replica* replica = find(device);
  return replica != nullptr && !replica->in_place && replica->origin == 0 && home_ == nullptr &&
         replica->block.visible == nullptr && mappings_.empty() && replica->borrowers.empty();
}

void Buffer::change_memory(const Device& device, Block& other) {
  Block& own = replica_on(device).block;
  std::swap(own.memory, other.memory);
  std::swap(own.size, other.size);
}

void Buffer::evict(Device& device) {
  if (!has_replica(device) || is_home(device)) {
    return;
  }
  log(PP_LOG_DEBUG, "evicting a buffer of ", size_, " bytes from ", device.id());
  const Clock::time_point start = Clock::now();
  Replica& replica = replica_on(device);
  // Only what must be saved is waited for. If that finds a fault, there is nothing left to save.
  Horizon writers;
  writers.add(replica.serial);
  host_valid_.for_each_gap(whole(),
                           [&](Range gap) { replica.hazards.collect(gap, false, writers); });
  device.drain(writers);
  forget_failed_devices();
  replica.valid.for_each_part(whole(), [&](Range part) { fetch(part); });
  const uint64_t bytes = replica.block.size;
  detach(replica);
  std::erase_if(replicas_, [&](const Replica& each) { return each.device == &device; });
  if (!device.in_place()) {
    ++device.statistics().evictions;
    context_->observers().evicted(device, bytes, start);
  }
}

void Buffer::prepare(Device& device, Range range, pp_access access, size_t queue) {
  Replica& replica = replica_on(device);
  if (replica.in_place) {
    acquire_host(range, access, &device);
    return;
  }
  if (reads(access) && !replica.valid.contains(range)) {
    replica.valid.for_each_gap(range, [&](Range gap) { send(replica, gap, queue); });
  }
  if (writes(access)) {
    follow_borrowers(replica, range, queue);
  }
}

void Buffer::record_in_place(Replica& replica, Range range, pp_access access, uint64_t serial) {
  if (replica.device->has_finished(replica.serial)) {
    replica.reading.clear();
    replica.writing.clear();
  }
  replica.serial = serial;
  (writes(access) ? replica.writing : replica.reading).add(range);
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

void Buffer::detach(Replica& replica) noexcept {
  Device& device = *replica.device;
  if (replica.in_place || &device == importer_) {
    if (!device.has_finished(replica.serial)) {
      device.drain();
    }
    device.free_memory(replica.block.memory);
    return;
  }
  await_borrowers(replica);
  replica.block.users = {};
  replica.hazards.collect(whole(), true, replica.block.users);
  device.pool().release(replica.block);
  const std::lock_guard lock(device.hardware().mutex);
  device.hardware().residents.erase({this, &device});
}

}  // namespace pp::runtime
