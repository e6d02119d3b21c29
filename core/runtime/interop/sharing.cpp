// The part of Buffer that only imported and exported buffers need.
#include <memory>
#include <thread>

#include "interop/foreign.hpp"
#include "memory/residency.hpp"

namespace pp::runtime {
namespace {

pp_native_span native_span(const Device& device, pp_binding binding, uint64_t size) {
  return {device.plugin().memory_native(binding.memory), static_cast<uint64_t>(binding.origin),
          size};
}

}  // namespace

Buffer::Buffer(Context& context, Device& home, const Extent& imported)
    : context_(context),
      size_(imported.bytes.size()),
      borrowed_(false),
      address_bits_(imported.bytes.begin | imported.alignment),
      importer_(&home),
      loan_(imported),
      home_(&home) {
  const Foreign foreign(home);
  if (foreign.is_host()) {
    host_ = reinterpret_cast<std::byte*>(imported.bytes.begin);
    attach_in_place(home, whole());
  } else {
    const auto [memory, origin] = foreign.import(imported);
    replicas_.push_back({&home, whole(), {memory, size_}, static_cast<uint64_t>(origin), false});
  }
  forget_visit();
}

void Buffer::release_to_stream(void* stream) {
  if (!is_imported()) {
    release();
    fail(PP_ERROR_INVALID_ARGUMENT, "only an imported buffer can be released to a stream");
  }
  // The signal comes after the drop, so that the last one covers every other holder's work.
  const Ref<Context> context(*context_);
  Device& home = *importer_;
  const std::unique_ptr<Buffer> last(drop() ? this : nullptr);
  try {
    if (last) {
      const std::lock_guard lock(mutex_);
      mappings_.clear();
      return_home();
    }
    Foreign(home).signal(stream);
  } catch (...) {
    home.drain();
    throw;
  }
}

// ---- Exporting ----

pp_native_span Buffer::start_export(Device& device, Range range) {
  require(!borrowed_ && !is_mailbox_, "borrowed memory and mailboxes cannot be exported");
  const Foreign foreign(device);
  if (device.plugin().memory_native == nullptr) {
    fail(PP_ERROR_UNSUPPORTED, device.id(), ": its plugin cannot export memory");
  }
  std::unique_lock lock(mutex_);
  while (home_ == nullptr && size_ != 0) {
    require(mappings_.empty(), "a buffer cannot be exported while it is mapped");
    Arena arena;
    const BufferUse use{this, whole()};
    Residency residency(device, {&use, 1}, {}, arena);
    // An exported block cannot be evicted, so its spare bytes would come out of the user's limit.
    if (!device.in_place() && device.hardware().memory_limit != device.record().memory_bytes) {
      residency.waste_nothing();
      if (has_replica(device) && find(device)->block.size != footprint(whole())) {
        evict(device);
      }
    }
    if (residency.establish()) {
      prepare(device, whole(), PP_ACCESS_READ_WRITE);
      context_->loans().add_export(*this,
                                   foreign.locate(native_span(device, binding(device, 0), size_)));
      make_home(device);
    } else {
      lock.unlock();
      std::this_thread::sleep_for(kContentionPause);
      lock.lock();
    }
  }
  if (is_away(device)) {
    fail(PP_ERROR_INVALID_ARGUMENT, "the buffer is shared on ", home_->id(),
         ", so it cannot be exported on ", device.id());
  }
  ++exports_;
  retain();
  return size_ != 0 ? native_span(device, binding(device, range.begin), range.size())
                    : pp_native_span{};
}

void Buffer::make_home(Device& device) {
  const Replica& home = replica_on(device);
  if (!home.in_place) {
    const std::lock_guard lock(device.hardware().mutex);
    device.hardware().residents.erase({this, &device});
    device.hardware().memory_exported += home.block.size;
  }
  home_ = &device;
  zero_.clear();
  forget_visit();
}

void Buffer::end_export() {
  {
    const std::lock_guard lock(mutex_);
    require(exports_ != 0, "the buffer is not exported");
    if (--exports_ == 0 && home_ != importer_) {
      Device& device = *std::exchange(home_, nullptr);
      Replica& home = replica_on(device);
      context_->loans().remove_export(*this);
      // What the application left on the device's stream counts as a launch that wrote it all.
      const uint64_t serial = device.note_foreign_work();
      if (home.in_place) {
        home.serial = serial;
        home.writing.add(whole());
      } else {
        home.hazards.add(whole(), true, serial, device.queues());
        const std::lock_guard residents(device.hardware().mutex);
        device.hardware().memory_exported -= home.block.size;
        device.hardware().residents.emplace(this, &device);
      }
    }
  }
  release();
}

// ---- Work away from home ----

void Buffer::return_home() {
  if (home_ == nullptr) {
    return;
  }
  Replica& home = replica_on(*home_);
  try {
    home_->start();  // fails if it has been lost
    if (home.in_place) {
      acquire_host(whole(), PP_ACCESS_READ_WRITE, home_);
    } else {
      for (const Mapping& mapping : mappings_) {
        if (writes(mapping.access)) {
          home.valid.add(mapping.range);  // it goes home when it is unmapped
        }
      }
      home.valid.for_each_gap(whole(), [&](Range gap) { send(home, gap, kMainQueue); });
    }
  } catch (...) {
    forget_visit();
    throw;
  }
  forget_visit();
}

void Buffer::forget_visit() {
  if (home_ == nullptr) {
    return;
  }
  for (Replica& replica : replicas_) {
    replica.valid.clear();
  }
  Replica& home = replica_on(*home_);
  if (!home_->failed()) {
    (home.in_place ? host_valid_ : home.valid).add(whole());
  }
  if (home.in_place) {
    return;
  }
  host_valid_.clear();
  for (const Mapping& mapping : mappings_) {
    host_valid_.add(mapping.range);
    if (writes(mapping.access)) {
      home.valid.remove(mapping.range);
    }
  }
}

}  // namespace pp::runtime
