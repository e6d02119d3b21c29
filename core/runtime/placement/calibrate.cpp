#include "placement/calibrate.hpp"

#include "device/device.hpp"
#include "observe/observers.hpp"

namespace pp::runtime {
namespace {

constexpr int kRepeats = Samples::kEnough + 1;  // the first is dropped
constexpr int kLaunchesInARow = 8;
constexpr uint64_t kLargestTransfer = uint64_t{32} << 20;
constexpr uint64_t kLeastCopy = uint64_t{4} << 20;
constexpr uint64_t kLargestCopy = uint64_t{256} << 20;

class Scratch {
 public:
  Scratch(Device& device, uint64_t size) : device_(device) {
    const std::variant<Block, Shortage> result = device.pool().try_allocate(size);
    block_ = std::holds_alternative<Block>(result) ? std::get<Block>(result) : Block();
    device.wait(block_.users);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (memory() != nullptr) {
      device_.drain();
      device_.pool().release(block_);
      device_.pool().trim(0);
    }
  }

  pp_backend_memory* memory() const { return block_.memory; }  // null if there was no room

 private:
  Device& device_;
  Block block_;
};

struct LatestSpan final : SpanSink {
  void take(const Span& span, const Receiver&) noexcept override { seconds = span.seconds; }
  std::atomic<double> seconds{0};
};

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// By the device's clock, from an idle queue.
template <typename Enqueue>
double span_of(Device& device, const Enqueue& enqueue) {
  const auto span = std::make_shared<LatestSpan>();
  Receivers receivers;
  receivers.add({.sink = span, .is_required = true});
  {
    const Device::Batch batch(device);
    device.timer().begin(batch.queue(), receivers);
    device.check_queue(enqueue(batch.queue()), "calibrating");
    device.timer().end(batch.queue(), batch.serial(), receivers);
  }
  device.finish();
  device.timer().flush();
  return span->seconds;
}

void time_launches(Device& device, Calibration& result) {
  const Scratch word(device, 4);
  const auto fill = [&](pp_backend_queue* queue) {
    return device.plugin().fill(queue, word.memory(), 0, 4, 0);
  };
  const auto launch_and_wait = [&](int launches) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < launches; ++i) {
      device.check_queue(fill(Device::Batch(device).queue()), "calibrating");
    }
    device.finish();
    return seconds_since(start);
  };
  for (int repeat = 0; word.memory() != nullptr && repeat < kRepeats; ++repeat) {
    const double one = launch_and_wait(1);
    const double more = launch_and_wait(1 + kLaunchesInARow);
    const double span = span_of(device, fill);
    if (repeat != 0) {
      result.round_trip.add(one);
      result.launch.add(std::max(more - one, 0.0) / kLaunchesInARow);
      result.empty_span.add(span);
    }
  }
}

// Past the device's cache, if that can be had.
void time_memory(Device& device, uint64_t room, Calibration& result) {
  const auto cache = static_cast<uint64_t>(device.record().capability(PP_CAP_CACHE_BYTES));
  const uint64_t size = std::clamp(4 * cache, kLeastCopy, kLargestCopy);
  if (2 * size > room) {
    return;
  }
  const Scratch both(device, 2 * size);
  const pp_copy copy{.struct_size = sizeof(copy),
                     .destination = {.memory = both.memory()},
                     .source = {.memory = both.memory(), .offset = size},
                     .row_bytes = size,
                     .rows = 1};
  for (int repeat = 0; both.memory() != nullptr && repeat < kRepeats; ++repeat) {
    const double span = span_of(
        device, [&](pp_backend_queue* queue) { return device.plugin().copy(queue, &copy); });
    const double seconds = span - result.empty_span.value();
    if (repeat != 0 && seconds > span / 2) {
      result.seconds_per_byte.add(seconds / static_cast<double>(2 * size));
    }
  }
}

void exercise_link(Device& device, uint64_t room) {
  const uint64_t largest = std::min(room, kLargestTransfer);
  const Scratch far(device, std::max<uint64_t>(largest, 1));
  std::vector<std::byte> near(far.memory() != nullptr ? largest : 0);
  for (uint64_t size = near.size(); size >= 1024; size /= 8) {
    for (int repeat = 0; repeat < kRepeats; ++repeat) {
      device.transfers().exercise({far.memory(), 0}, near.data(), size);
    }
  }
}

}  // namespace

Calibration calibrate(Device& device) {
  const DeviceModel& model = device.model();
  const uint64_t room = std::min(model.memory_limit / 4, model.max_allocation);
  Calibration result;
  time_launches(device, result);
  // Touching that much of the host's memory would take longer than most jobs that a CPU gets.
  if (device.record().kind != PP_DEVICE_CPU) {
    time_memory(device, room, result);
  }
  if (!model.in_place) {
    exercise_link(device, room);
  }
  return result;
}

}  // namespace pp::runtime
