// The part of Buffer that moves bytes from one device's memory to another block, without the host.
#include "memory/buffer.hpp"

namespace pp::runtime {

// What the host has too is left to an upload, which ties up no other device.
void Buffer::take_from_peers(Replica& replica, Range range) {
  Device& device = *replica.device;
  for (Replica& holder : replicas_) {
    if (&holder == &replica || home_ != nullptr || !holder.valid.overlaps(range) ||
        holder.block.visible != nullptr || replica.block.visible != nullptr ||
        host_valid_.contains(range) || !device.peers().reaches(*holder.device)) {
      continue;
    }
    const auto take = [&](Range part) {
      follow_borrowers(replica, part, kPeerQueue);
      Horizon after;
      Horizon written;
      replica.hazards.collect(part, true, after);
      holder.hazards.collect(part, false, written);
      holder.borrowers.reserve(holder.borrowers.size() + 1);
      const uint64_t serial =
          device.peers().copy(address(replica, part.begin), after, *holder.device,
                              address(holder, part.begin), written, part.size());
      holder.borrowers.push_back({part, &device, serial});
      replica.hazards.add(part, true, serial, device.queues());
      replica.valid.add(part);
    };
    replica.valid.for_each_gap(range, [&](Range gap) { holder.valid.for_each_part(gap, take); });
  }
}

// Each such copy becomes a hazard of the replica's own, which all later work then heeds.
void Buffer::follow_borrowers(Replica& replica, Range range, size_t queue) {
  std::vector<Borrower>& borrowers = replica.borrowers;
  for (size_t i = borrowers.size(); i-- > 0;) {
    const auto [taken, reader, serial] = borrowers[i];
    const bool is_over = reader->failed() || reader->has_finished(serial);
    if (!is_over && taken.overlaps(range)) {
      replica.hazards.add(taken, false, replica.device->peers().follow(queue, *reader, serial),
                          replica.device->queues());
    }
    if (is_over || taken.overlaps(range)) {
      borrowers.erase(borrowers.begin() + static_cast<ptrdiff_t>(i));
    }
  }
}

void Buffer::await_borrowers(Replica& replica) noexcept {
  for (const Borrower& borrower : replica.borrowers) {
    Horizon copy;
    copy.add(borrower.serial);
    borrower.device->drain(copy);
  }
  replica.borrowers.clear();
}

Range Buffer::window_on(const Device& device) const {
  const Replica* replica = find(device);
  return replica != nullptr ? replica->window : Range();
}

void Buffer::widen(Device& device, Range window, Block block) {
  Replica& replica = replica_on(device);
  const uint64_t origin = skew() - window.begin;
  Order order{.after = block.users, .is_long = true};
  replica.hazards.collect(whole(), true, order.after);
  try {
    const Device::Batch batch(device, order);
    block.users.add(batch.serial());
    replica.hazards.add(replica.window, false, batch.serial(), device.queues());
    replica.valid.for_each_part(whole(), [&](Range part) {
      const pp_copy copy =
          make_copy({block.memory, origin + part.begin}, address(replica, part.begin), part.size());
      device.check_queue(device.plugin().copy(batch.queue(), &copy), "copying");
    });
  } catch (...) {
    device.pool().release(block);
    throw;
  }
  await_borrowers(replica);
  replica.block.users = block.users;
  device.pool().release(replica.block);
  replica.hazards = {};
  replica.hazards.add(window, true, block.users.latest(), device.queues());
  replica.window = window;
  replica.block = block;
  replica.origin = origin;
}

void Buffer::finish(Range range) {
  const std::lock_guard lock(mutex_);
  await_in_place(range, PP_ACCESS_READ_WRITE, nullptr);
  for (Replica& replica : replicas_) {
    if (!replica.in_place) {
      Horizon work;
      replica.hazards.collect(range, true, work);
      replica.device->wait(work);
      replica.device->peers().check_sources();
      await_borrowers(replica);
    }
  }
}

}  // namespace pp::runtime
