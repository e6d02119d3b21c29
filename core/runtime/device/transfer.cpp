#include "device/transfer.hpp"

#include <perfport/plugin_interop.h>

#include <cstring>

#include "context.hpp"
#include "placement/hooks.hpp"

namespace pp::runtime {
namespace {

// Drivers put so few bytes into the command itself, and pinned memory gains nothing.
constexpr uint64_t kSmallUploadBytes = uint64_t{16} << 10;
constexpr size_t kOutboxBytes = size_t{1} << 20;
// Downloads land in pinned memory. Into ordinary memory, a driver may copy from a thread of its
// own, and waking that costs more than a hundred microseconds.
constexpr uint64_t kInboxBytes = uint64_t{32} << 10;
// A download that shares a kernel's wait cannot be timed, so one in this many has its own. It is
// prime, so that it does not keep falling on the same array of a loop.
constexpr uint64_t kTimedDownloadPeriod = 7;

thread_local bool is_exercising = false;

}  // namespace

void Transfers::open() {
  // A device that works in place has memory of its own only by import, such as a cl_mem on a CPU.
  const auto extension = device_.plugin().extension;
  if (!device_.in_place() || (extension != nullptr && extension(PP_EXTENSION_INTEROP) != nullptr)) {
    uploads_.open();
    downloads_.open();
  }
}

uint64_t Transfers::upload(DeviceAddress destination, const std::byte* source, uint64_t size,
                           Horizon after, size_t queue) {
  if (size <= kSmallUploadBytes) {
    return upload_in_queue(destination, source, size, after, queue);
  }
  add_barrier(after);
  device_.wait(after);
  const Clock::time_point start =
      uploads_.transfer(destination, const_cast<std::byte*>(source), size);
  report(Direction::kUpload, size, start, true);
  return 0;
}

void Transfers::download(std::byte* destination, DeviceAddress source, uint64_t size,
                         Horizon after) {
  device_.peers().check_sources();
  add_barrier(after);
  if (size > kInboxBytes || !download_in_queue(destination, source, size, after)) {
    device_.wait(after);
    report(Direction::kDownload, size, downloads_.transfer(source, destination, size), true);
  }
}

void Transfers::exercise(DeviceAddress far, std::byte* near, uint64_t size) {
  is_exercising = true;
  try {
    upload(far, near, size);
    device_.finish();
    download(near, far, size);
  } catch (...) {
    is_exercising = false;
    throw;
  }
  is_exercising = false;
}

void Transfers::read_visible(std::byte* destination, const std::byte* source, uint64_t size,
                             Horizon after) {
  device_.peers().check_sources();
  add_barrier(after);
  device_.queues().finish(after);
  const Clock::time_point start = Clock::now();
  std::memcpy(destination, source, size);
  report(Direction::kDownload, size, start, false);
}

uint64_t Transfers::upload_in_queue(DeviceAddress destination, const std::byte* source,
                                    uint64_t size, const Horizon& after, size_t queue) {
  const std::lock_guard lock(outbox_mutex_);
  outbox_.resize(kOutboxBytes);
  if (outbox_used_ + size > kOutboxBytes || device_.has_finished(outbox_readers_)) {
    device_.wait(outbox_readers_);
    outbox_used_ = 0;
  }
  const Clock::time_point start = Clock::now();
  std::byte* kept = outbox_.data() + outbox_used_;
  std::memcpy(kept, source, size);
  outbox_used_ += size;
  const uint64_t serial =
      enqueue(make_copy(Direction::kUpload, destination, kept, size), after, queue);
  outbox_readers_.add(serial);
  report(Direction::kUpload, size, start, true);
  return serial;
}

// Puts the copy behind the kernel that writes the bytes, so that one wait serves both. Returns
// false, having done nothing, if the copy should have a wait of its own.
bool Transfers::download_in_queue(std::byte* destination, DeviceAddress source, uint64_t size,
                                  const Horizon& after) {
  const uint64_t writer = device_.queues().unfinished(after).latest();
  const std::unique_lock lock(inbox_mutex_, std::try_to_lock);
  if (writer == 0 || device_.queues().is_parted(writer) || !lock ||
      ++inbox_uses_ % kTimedDownloadPeriod == 2) {
    return false;
  }
  const pp_plugin& plugin = device_.plugin();
  if (inbox_ == nullptr &&
      (plugin.pinned_allocate == nullptr ||
       plugin.pinned_allocate(device_.handle(), kInboxBytes, &inbox_) != PP_OK)) {
    return false;
  }
  const Clock::time_point start = Clock::now();
  const pp_copy copy =
      make_copy(Direction::kDownload, source, static_cast<std::byte*>(inbox_), size);
  Horizon copied;
  copied.add(enqueue(copy, after, queue_of(writer)));
  device_.wait(copied);
  std::memcpy(destination, inbox_, size);
  report(Direction::kDownload, size, start, false);
  return true;
}

uint64_t Transfers::enqueue(const pp_copy& copy, const Horizon& after, size_t queue) {
  const Device::Batch batch(device_, {.after = after, .queue = queue});
  device_.check_queue(device_.plugin().copy(batch.queue(), &copy), "copying");
  return batch.serial();
}

void Transfers::add_barrier(Horizon& after) {
  after.add(device_.queues().is_shared() ? device_.note_foreign_work()
                                         : device_.queues().last_barrier());
}

void Transfers::report(Direction direction, uint64_t size, Clock::time_point start,
                       bool was_alone) {
  if (was_alone) {
    note_transfer(device_, direction, size,
                  std::chrono::duration<double>(Clock::now() - start).count());
  }
  if (!is_exercising) {
    device_.statistics().bytes_moved += size;
    device_.context().observers().transferred(device_, direction, size, start);
  }
}

void Transfers::close() noexcept {
  uploads_.close();
  downloads_.close();
  if (inbox_ != nullptr) {
    device_.plugin().pinned_free(device_.handle(), inbox_);
  }
}

}  // namespace pp::runtime
