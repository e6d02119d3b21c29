#include "device/transfer.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <utility>

#include "context.hpp"
#include "placement/hooks.hpp"
#include "support/process.hpp"

namespace pp::runtime {
namespace {

// Uploads up to this size are copied aside, so that the caller need not wait for the queue.
constexpr uint64_t kSmallBytes = 4096;
constexpr size_t kOutboxBytes = size_t{64} << 10;
// Downloads up to this size land in pinned memory. Into ordinary memory, a driver may copy from a
// thread of its own, and waking that costs more than a hundred microseconds.
constexpr uint64_t kInboxBytes = uint64_t{256} << 10;
// One thread's memcpy is several times slower than the link, so large transfers use several.
constexpr uint64_t kChunkBytes = uint64_t{4} << 20;
constexpr uint64_t kMaxLanes = 8;
// Below this, pinning memory and starting threads cost more than they save.
constexpr uint64_t kStagedBytes = 4 * kChunkBytes;

pp_copy to_device(DeviceAddress destination, const void* source, uint64_t size) {
  return {.struct_size = sizeof(pp_copy),
          .destination = {.memory = destination.memory, .offset = destination.offset},
          .source = {.host = const_cast<void*>(source)},
          .row_bytes = size,
          .rows = 1};
}

pp_copy to_host(void* destination, DeviceAddress source, uint64_t size) {
  return {.struct_size = sizeof(pp_copy),
          .destination = {.host = destination},
          .source = {.memory = source.memory, .offset = source.offset},
          .row_bytes = size,
          .rows = 1};
}

void report(Device& device, Direction direction, uint64_t size, Clock::time_point start,
            bool is_alone) {
  device.statistics().bytes_moved += size;
  if (is_alone) {
    note_transfer(device, direction, size,
                  std::chrono::duration<double>(Clock::now() - start).count());
  }
  device.context().observers().transferred(device, direction, size, start);
}

}  // namespace

void Transfers::upload(DeviceAddress destination, const std::byte* source, uint64_t size) {
  const auto send_chunks = [&](Lane& lane, uint64_t first, uint64_t stride) {
    for (uint64_t at = first; at < size; at += stride) {
      const uint64_t bytes = std::min(kChunkBytes, size - at);
      wait(lane[0]);
      std::memcpy(lane[0].host, source + at, bytes);
      enqueue(to_device(destination + at, lane[0].host, bytes), &lane[0]);
      std::swap(lane[0], lane[1]);
    }
  };
  if (size > kSmallBytes) {
    device_.finish();
  }
  const Clock::time_point start = Clock::now();
  if (size <= kSmallBytes) {
    upload_small(destination, source, size);
  } else if (size < kStagedBytes || !run_staged(size, send_chunks)) {
    enqueue(to_device(destination, source, size));
    device_.finish();
  }
  report(device_, Direction::kUpload, size, start, true);
}

void Transfers::download(std::byte* destination, DeviceAddress source, uint64_t size) {
  const auto request = [&](Stage& stage, uint64_t at) {
    if (at < size) {
      enqueue(to_host(stage.host, source + at, std::min(kChunkBytes, size - at)), &stage);
    }
  };
  const auto receive_chunks = [&](Lane& lane, uint64_t first, uint64_t stride) {
    request(lane[0], first);
    for (uint64_t at = first; at < size; at += stride) {
      request(lane[1], at + stride);
      wait(lane[0]);
      std::memcpy(destination + at, lane[0].host, std::min(kChunkBytes, size - at));
      std::swap(lane[0], lane[1]);
    }
  };
  if (size > kSmallBytes) {
    device_.finish();
  }
  const Clock::time_point start = Clock::now();
  if (size > kInboxBytes || !download_small(destination, source, size)) {
    if (size < kStagedBytes || !run_staged(size, receive_chunks)) {
      enqueue(to_host(destination, source, size));
    }
    device_.finish();
  }
  report(device_, Direction::kDownload, size, start, size > kSmallBytes);
}

void Transfers::upload_small(DeviceAddress destination, const std::byte* source, uint64_t size) {
  const std::lock_guard lock(outbox_mutex_);
  outbox_.resize(kOutboxBytes);
  if (outbox_used_ + size > kOutboxBytes) {
    device_.finish();
    outbox_used_ = 0;
  }
  std::byte* kept = outbox_.data() + outbox_used_;
  std::memcpy(kept, source, size);
  outbox_used_ += size;
  enqueue(to_device(destination, kept, size));
}

// This and run_staged return false, having done nothing, if there is no pinned memory to be had.
bool Transfers::download_small(std::byte* destination, DeviceAddress source, uint64_t size) {
  const std::lock_guard lock(inbox_mutex_);
  const pp_plugin& plugin = device_.plugin();
  if (inbox_ == nullptr &&
      (plugin.pinned_allocate == nullptr ||
       plugin.pinned_allocate(device_.handle(), kInboxBytes, &inbox_) != PP_OK)) {
    return false;
  }
  enqueue(to_host(inbox_, source, size));
  device_.finish();
  std::memcpy(destination, inbox_, size);
  return true;
}

bool Transfers::run_staged(uint64_t size, const LaneJob& job) {
  const std::lock_guard lock(lanes_mutex_);
  const uint64_t cpus = std::max<uint64_t>(allowed_cpus().size(), 1);
  const uint64_t wanted = std::min({kMaxLanes, cpus, size / (2 * kChunkBytes)});
  while (lanes_.size() < wanted && open_lane()) {
  }
  const uint64_t count = std::min<uint64_t>(wanted, lanes_.size());
  if (count == 0) {
    return false;
  }
  const auto run_lane = [&](uint64_t i) {
    try {
      job(lanes_[i], i * kChunkBytes, count * kChunkBytes);
    } catch (...) {
      device_.drain();  // a copy with no event after it would land in the next transfer's data
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (uint64_t i = 1; i < count; ++i) {
    others.push_back(std::async(run_lane, i));  // in a new thread if one can be had
  }
  run_lane(0);
  for (std::future<void>& other : others) {
    other.get();
  }
  return true;
}

bool Transfers::open_lane() {
  const pp_plugin& plugin = device_.plugin();
  if (plugin.pinned_allocate == nullptr) {
    return false;
  }
  Lane lane;
  for (Stage& stage : lane) {
    if (plugin.pinned_allocate(device_.handle(), kChunkBytes, &stage.host) != PP_OK ||
        plugin.event_create(device_.handle(), 0, &stage.event) != PP_OK) {
      close_lane(lane);
      return false;
    }
  }
  lanes_.push_back(lane);
  return true;
}

void Transfers::close_lane(const Lane& lane) noexcept {
  for (const Stage& stage : lane) {
    if (stage.event != nullptr) {
      device_.plugin().event_destroy(stage.event);
    }
    if (stage.host != nullptr) {
      device_.plugin().pinned_free(device_.handle(), stage.host);
    }
  }
}

void Transfers::close() noexcept {
  for (const Lane& lane : lanes_) {
    close_lane(lane);
  }
  lanes_.clear();
  if (inbox_ != nullptr) {
    device_.plugin().pinned_free(device_.handle(), std::exchange(inbox_, nullptr));
  }
}

void Transfers::enqueue(const pp_copy& copy, Stage* stage) {
  const Device::Batch batch(device_);
  device_.check_queue(device_.plugin().copy(batch.queue(), &copy), "copying");
  if (stage != nullptr) {
    device_.check_queue(device_.plugin().event_record(batch.queue(), stage->event), "copying");
    stage->busy = true;
  }
}

void Transfers::wait(Stage& stage) {
  if (stage.busy) {
    device_.check_queue(device_.plugin().event_wait(stage.event), "waiting for a copy");
    stage.busy = false;
  }
}

}  // namespace pp::runtime
