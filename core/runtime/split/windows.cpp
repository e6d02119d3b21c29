#include "split/windows.hpp"

#include <functional>
#include <thread>

namespace pp::runtime {
namespace {

// Runs `body` with the buffers locked, and with a window for each argument on the device.
void with_windows(Device& device, std::span<const Argument> arguments,
                  const std::function<void()>& body) {
  device.start();
  Arena arena;
  std::span uses = arena.take<BufferUse>(arguments.size()).first(0);
  for (const Argument& argument : arguments) {
    add_use(uses, argument);
  }
  for (;; std::this_thread::sleep_for(kContentionPause)) {
    const BufferLocks locks(uses);
    Residency residency(device, uses, {}, arena);
    residency.hold_only_windows();
    if (residency.establish()) {
      return body();
    }
  }
}

void enqueue_copy(Device& device, const Argument& destination, const Argument& source) {
  const std::array both = {source, destination};
  Order order{.marks_end = true};
  const auto add_hazards = [&] {
    for (const auto& [buffer, view_offset, touched, access] : both) {
      buffer->add_hazards(device, touched, access, order);
    }
  };
  add_hazards();
  device.queues().choose(order);
  for (const auto& [buffer, view_offset, touched, access] : both) {
    buffer->check_unmapped(touched, access);
    buffer->prepare(device, touched, access, order.queue);
  }
  add_hazards();  // again, for the transfers
  const auto start_of = [&](const Argument& argument) {
    const auto [memory, origin] = argument.buffer->binding(device, argument.touched.begin);
    return DeviceAddress{memory, static_cast<uint64_t>(origin)};
  };
  const Device::Batch batch(device, order);
  const pp_copy copy = make_copy(start_of(destination), start_of(source), source.touched.size());
  device.check_queue(device.plugin().copy(batch.queue(), &copy), "copying");
  for (const auto& [buffer, view_offset, touched, access] : both) {
    buffer->commit(device, touched, access, batch.serial(), device.statistics().launches);
  }
}

}  // namespace

void hold_window(Device& device, const Argument& argument) {
  with_windows(device, {&argument, 1}, [&] {
    // A shared buffer keeps no copy away from its home.
    if (reads(argument.access) && !argument.buffer->is_away(device)) {
      argument.buffer->check_unmapped(argument.touched, argument.access);
      argument.buffer->prepare(device, argument.touched, argument.access);
    }
  });
}

void copy_window(Device& device, const Argument& destination, const Argument& source) {
  require(destination.buffer != source.buffer || !destination.touched.overlaps(source.touched),
          "the two views of a copy overlap");
  const std::array both = {source, destination};
  with_windows(device, both, [&] {
    try {
      enqueue_copy(device, destination, source);
      for (const Argument& argument : both) {
        if (argument.buffer->is_away(device)) {
          argument.buffer->return_home();
        }
      }
    } catch (...) {
      source.buffer->forget_visit();
      destination.buffer->forget_visit();
      throw;
    }
  });
}

}  // namespace pp::runtime
