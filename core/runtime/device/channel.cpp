#include "device/channel.hpp"

#include <algorithm>
#include <bit>

#include "device/device.hpp"

namespace pp::runtime {
namespace {

// The first chunk's copy and the last one's crossing overlap nothing, so chunks are a small share
// of a transfer; but each also costs some microseconds in the driver.
constexpr uint64_t kChunksPerTransfer = 8;
constexpr uint64_t kLeastChunkBytes = uint64_t{256} << 10;
constexpr uint64_t kStageBytes = uint64_t{4} << 20;
// From this size up, it pays to wake other threads, and to write past the caches.
constexpr uint64_t kBulkBytes = uint64_t{256} << 10;

uint64_t chunk_bytes(uint64_t size) {
  return std::clamp(std::bit_floor(size / kChunksPerTransfer), kLeastChunkBytes, kStageBytes);
}

}  // namespace

pp_copy make_copy(Direction direction, DeviceAddress address, std::byte* host, uint64_t size) {
  const pp_copy_end on_device{.memory = address.memory, .offset = address.offset};
  const pp_copy_end on_host{.host = host};
  const bool is_upload = direction == Direction::kUpload;
  return {.struct_size = sizeof(pp_copy),
          .destination = is_upload ? on_device : on_host,
          .source = is_upload ? on_host : on_device,
          .row_bytes = size,
          .rows = 1};
}

pp_copy make_copy(DeviceAddress destination, DeviceAddress source, uint64_t size) {
  return {.struct_size = sizeof(pp_copy),
          .destination = {.memory = destination.memory, .offset = destination.offset},
          .source = {.memory = source.memory, .offset = source.offset},
          .row_bytes = size,
          .rows = 1};
}

void Channel::open() {
  queue_ = device_.create_queue();
}

Clock::time_point Channel::transfer(DeviceAddress address, std::byte* host, uint64_t size) {
  const std::lock_guard lock(mutex_);
  const bool is_staged = prepare(size);
  const Clock::time_point start = Clock::now();
  try {
    if (!is_staged) {
      enqueue(address, host, size);
      finish();
    } else if (direction_ == Direction::kUpload) {
      upload(address, host, size);
    } else {
      download(host, address, size);
    }
  } catch (...) {
    device_.plugin().queue_finish(queue_);  // or a late copy would land in someone else's data
    throw;
  }
  return start;
}

// Returns whether there is pinned memory to go through.
bool Channel::prepare(uint64_t size) {
  const pp_plugin& plugin = device_.plugin();
  if (pinned_ == nullptr &&
      (plugin.pinned_allocate == nullptr ||
       plugin.pinned_allocate(device_.handle(), kStages * kStageBytes, &pinned_) != PP_OK)) {
    return false;
  }
  for (pp_backend_event*& event : events_) {
    if (event == nullptr && size > chunk_bytes(size) &&
        plugin.event_create(device_.handle(), 0, &event) != PP_OK) {
      return false;
    }
  }
  if (size >= kBulkBytes) {
    copiers_.start();
  }
  return true;
}

void Channel::upload(DeviceAddress destination, const std::byte* source, uint64_t size) {
  const uint64_t step = chunk_bytes(size);
  for (uint64_t chunk = 0, at = 0; at < size; ++chunk, at += step) {
    if (chunk >= kStages) {
      await(chunk);
    }
    if (size >= kBulkBytes) {
      copiers_.rouse();
    }
    const uint64_t bytes = std::min(step, size - at);
    copiers_.copy(stage(chunk), source + at, bytes, size >= kBulkBytes);
    enqueue(destination + at, stage(chunk), bytes);
    if (at + kStages * step < size) {
      mark(chunk);
    }
  }
  finish();
}

void Channel::download(std::byte* destination, DeviceAddress source, uint64_t size) {
  const uint64_t step = chunk_bytes(size);
  const uint64_t chunks = (size + step - 1) / step;
  const auto bytes_of = [&](uint64_t chunk) { return std::min(step, size - chunk * step); };
  for (uint64_t chunk = 0, requested = 0; chunk < chunks; ++chunk) {
    for (; requested < std::min(chunks, chunk + kStages); ++requested) {
      enqueue(source + requested * step, stage(requested), bytes_of(requested));
      if (requested + 1 < chunks) {
        mark(requested);
      }
    }
    if (size >= kBulkBytes) {
      copiers_.rouse();
    }
    if (chunk + 1 < chunks) {
      await(chunk);
    } else {
      finish();
    }
    copiers_.copy(destination + chunk * step, stage(chunk), bytes_of(chunk), size >= kBulkBytes);
  }
}

std::byte* Channel::stage(uint64_t chunk) const {
  return static_cast<std::byte*>(pinned_) + chunk % kStages * kStageBytes;
}

void Channel::enqueue(DeviceAddress address, std::byte* host, uint64_t size) {
  const pp_copy copy = make_copy(direction_, address, host, size);
  device_.check_queue(device_.plugin().copy(queue_, &copy), "copying");
}

void Channel::mark(uint64_t chunk) {
  device_.check_queue(device_.plugin().event_record(queue_, events_[chunk % kStages]), "copying");
}

// For the latest mark of the chunk's stage.
void Channel::await(uint64_t chunk) {
  device_.check_wait(device_.plugin().event_wait(events_[chunk % kStages]));
}

void Channel::finish() {
  device_.check_wait(device_.plugin().queue_finish(queue_));
}

void Channel::close() noexcept {
  const pp_plugin& plugin = device_.plugin();
  for (pp_backend_event* event : events_) {
    if (event != nullptr) {
      plugin.event_destroy(event);
    }
  }
  if (queue_ != nullptr) {
    plugin.queue_destroy(queue_);
  }
  if (pinned_ != nullptr) {
    plugin.pinned_free(device_.handle(), pinned_);
  }
}

}  // namespace pp::runtime
