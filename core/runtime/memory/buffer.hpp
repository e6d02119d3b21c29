// Memory that launches and the host share, and the record of where each byte is valid.
//
// A buffer always has host memory, and a replica for each device that has used it. A device with
// memory of its own holds a copy there, and a device that works in place shares the host's. Either
// way, the replica lists the ranges that queued work reads and writes.
// A byte that is valid nowhere is lost.
//
// A shared buffer (imported or exported) has a home, whose memory the application may change
// unseen. So between calls no other copy is valid, but for what the host has mapped.
#pragma once

#include <perfport/interop.h>

#include <mutex>
#include <optional>
#include <vector>

#include "context.hpp"
#include "memory/hazards.hpp"
#include "memory/host_memory.hpp"
#include "memory/range_set.hpp"
#include "memory/rhythm.hpp"
#include "placement/trail.hpp"

struct pp_buffer {};

namespace pp::runtime {

inline bool reads(pp_access access) {
  return access != PP_ACCESS_DISCARD;
}
inline bool writes(pp_access access) {
  return access != PP_ACCESS_READ;
}

inline void check_access(pp_access access) {
  require(access >= PP_ACCESS_READ && access <= PP_ACCESS_READ_WRITE, access,
          " is not a PP_ACCESS_* value");
}

class Buffer : public pp_buffer, public Counted<Buffer> {
 public:
  enum class Kind : uint8_t { kPlain, kMailbox, kSparse };

  Buffer(Context& context, uint64_t size, Kind kind);
  Buffer(Context& context, std::byte* borrowed, uint64_t size);
  Buffer(Context& context, Device& home, const Extent& imported);
  ~Buffer();

  // Drops a reference. The last one returns borrowed memory with its results, or throws.
  void release();

  Context& context() const { return *context_; }
  uint64_t size() const { return size_; }
  bool is_mailbox() const { return is_mailbox_; }
  bool is_borrowed() const { return borrowed_; }
  bool is_imported() const { return importer_ != nullptr; }
  const Device* importer() const { return importer_; }
  const Extent& loan() const { return loan_; }  // of borrowed or imported memory
  Trail& trail() { return trail_; }
  uint32_t alignment() const;
  Range checked_range(uint64_t offset, uint64_t size) const;

  // The host's side. These take the lock.
  std::byte* map(Range range, pp_access access);
  void unmap(Range range);
  void read(Range range, std::byte* out);
  void write(Range range, const std::byte* in);
  void finish(Range range);

  // The application's side, in interop/sharing.cpp. These take the lock.
  pp_native_span start_export(Device& device, Range range);
  void end_export();
  void release_to_stream(void* stream);

  // A launch's side. The caller holds the lock, and takes several in order of address.
  std::mutex& mutex() { return mutex_; }
  void check_unmapped(Range range, pp_access access) const;
  // What a launch on the device would copy first. Adds to `downloads`, by device rank, the bytes
  // that must come to the host, and returns those that must then go to the device.
  uint64_t count_missing(const Device& device, Range range, pp_access access,
                         std::span<uint64_t> downloads) const;

  bool is_home(const Device& device) const { return home_ == &device; }
  bool is_away(const Device& device) const { return home_ != nullptr && home_ != &device; }
  const Device* home() const { return home_; }
  // After work away from home: the first saves its results, and the second drops them. Both leave
  // only the home's copy valid, and do nothing to a buffer that is not shared.
  void return_home();
  void forget_visit();

  // The bytes that a device needs to hold `window`, which starts at a multiple of kAlignment.
  uint64_t footprint(Range window) const { return in_words(window.size() + skew()); }
  bool has_replica(const Device& device) const { return find(device) != nullptr; }
  bool covers(const Device& device, Range range) const;
  // True only if a launch needs no room, transfer or wait first, and meets no mapping.
  bool is_ready(const Device& device, Range range, pp_access access) const;
  void attach(Device& device, Range window, const Block& block);
  void attach_in_place(Device& device, Range window);
  Range window_on(const Device& device) const;  // empty if it has none
  // Moves a replica in the device's own memory to a block that holds more.
  void widen(Device& device, Range window, Block block);
  // Whether the device has all of it in a block of the pool, whose address nobody else knows.
  bool can_change_memory(const Device& device) const;
  // Swaps that block's memory for the other's, after a launch that has used both.
  void change_memory(const Device& device, Block& other);
  // Saves what only the device has, and takes its memory away.
  void evict(Device& device);
  const Rhythm& rhythm() const { return rhythm_; }
  uint64_t number() const { return number_; }  // rises in order of creation

  // Adds to `order` the device's work that this access must follow. A barrier follows it anyway.
  void add_hazards(const Device& device, Range range, pp_access access, Order& order) const;

  // For a range that the device covers: before, in and after the enqueuing of a launch.
  void prepare(Device& device, Range range, pp_access access, size_t queue = kMainQueue);
  pp_binding binding(const Device& device, uint64_t offset) const;
  void commit(Device& device, Range range, pp_access access, uint64_t serial, uint64_t tick);
  // After the commit of a launch that stopped partway, and so left neither old data nor new.
  void lose(Range range);

 private:
  // A peer's copy, which may still be reading.
  struct Borrower {
    Range range;
    Device* device;
    uint64_t serial;
  };
  struct Replica {
    Device* device;
    Range window;
    Block block;
    uint64_t origin;  // where the buffer's byte 0 would be in the block; may wrap around
    bool in_place;    // the block is the host's copy

    // In its own memory.
    RangeSet valid;
    Hazards hazards;
    std::vector<Borrower> borrowers;
    size_t queue = kMainQueue;  // of the latest launch
    bool is_watched = false;    // the host has read it while later work was queued

    // In place. These are exact, since they also tell what a fault loses.
    uint64_t serial = 0;  // of the last batch
    RangeSet reading;
    RangeSet writing;
  };
  struct Mapping {
    Range range;
    pp_access access;
  };

  // Devices keep the host address's low bits, so that views into borrowed memory stay aligned.
  uint64_t skew() const { return address_bits_ % 16; }
  std::byte* host_at(uint64_t offset);
  Range whole() const { return {0, size_}; }
  static void record_in_place(Replica& replica, Range range, pp_access access, uint64_t serial);
  const Replica* find(const Device& device) const;
  Replica& replica_on(const Device& device);
  DeviceAddress address(const Replica& replica, uint64_t offset) const;
  void detach(Replica& replica) noexcept;

  void forget_failed_devices();
  void await_in_place(Range range, pp_access access, const Device* except);
  template <typename Receive>
  void gather(Range range, const Receive& receive);
  void download(Replica& holder, Range range, std::byte* out);
  void upload(Replica& replica, Range range, const std::byte* in, size_t queue);
  void clear(Replica& replica, Range range, size_t queue);
  void fetch(Range range);
  void acquire_host(Range range, pp_access access, const Device* user);
  void send(Replica& replica, Range range, size_t queue);
  // In split/lending.cpp.
  void take_from_peers(Replica& replica, Range range);
  static void follow_borrowers(Replica& replica, Range range, size_t queue);  // before a write
  static void await_borrowers(Replica& replica) noexcept;

  void mark_written(Range range, Replica* holder);
  void make_home(Device& device);
  [[noreturn]] void raise_lost(Range range) const;

  Ref<Context> context_;
  std::optional<HostMemory> owned_;
  std::byte* host_ = nullptr;  // imported device memory gets it at the first need
  const uint64_t size_;
  const bool borrowed_;
  const bool is_mailbox_ = false;
  const uint64_t address_bits_ = 0;  // at least as unaligned as byte 0 of lent memory
  Device* const importer_ = nullptr;
  const Extent loan_;
  static inline std::atomic<uint64_t> created_{0};
  const uint64_t number_ = ++created_;
  Trail trail_;

  std::mutex mutex_;
  Rhythm rhythm_;
  RangeSet host_valid_;
  RangeSet zero_;  // never written, so a device can fill it in place of a transfer
  std::vector<Replica> replicas_;
  std::vector<Mapping> mappings_;
  Device* home_ = nullptr;
  size_t exports_ = 0;
};

// ---- What a warm launch calls for each argument ----

inline Range Buffer::checked_range(uint64_t offset, uint64_t size) const {
  require(offset <= size_ && size <= size_ - offset, "a view of ", size, " bytes at offset ",
          offset, " does not fit its buffer of ", size_, " bytes");
  return {offset, offset + size};
}

inline const Buffer::Replica* Buffer::find(const Device& device) const {
  for (const Replica& replica : replicas_) {
    if (replica.device == &device) {
      return &replica;
    }
  }
  return nullptr;
}

inline Buffer::Replica& Buffer::replica_on(const Device& device) {
  return *std::ranges::find(replicas_, &device, &Replica::device);
}

inline void Buffer::add_hazards(const Device& device, Range range, pp_access access,
                                Order& order) const {
  if (const Replica* replica = find(device)) {
    replica->hazards.collect(range, writes(access), order.after);
    order.marks_end = order.marks_end || (replica->is_watched && writes(access));
  }
}

inline bool Buffer::is_ready(const Device& device, Range range, pp_access access) const {
  const Replica* replica = find(device);
  if (replica == nullptr || !replica->window.contains(range) || !mappings_.empty() ||
      is_away(device)) {
    return false;
  }
  if (replica->in_place) {
    // Any other device might still be at work on the host's copy.
    return replicas_.size() == 1 && host_valid_.contains(range);
  }
  return (!reads(access) || replica->valid.contains(range)) &&
         (!writes(access) || replica->borrowers.empty());
}

inline DeviceAddress Buffer::address(const Replica& replica, uint64_t offset) const {
  return {replica.block.memory, replica.origin + offset};
}

inline pp_binding Buffer::binding(const Device& device, uint64_t offset) const {
  const DeviceAddress start = address(*find(device), offset);
  return {start.memory, static_cast<int64_t>(start.offset)};
}

inline void Buffer::commit(Device& device, Range range, pp_access access, uint64_t serial,
                           uint64_t tick) {
  rhythm_.note_use(tick);
  Replica& replica = replica_on(device);
  if (replica.in_place) {
    record_in_place(replica, range, access, serial);
  } else {
    replica.hazards.add(range, writes(access), serial, device.queues());
    replica.queue = queue_of(serial);
  }
  if (writes(access)) {
    replica.is_watched = false;
    mark_written(range, replica.in_place ? nullptr : &replica);
  }
}

}  // namespace pp::runtime
