#include "device/device.hpp"

#include <algorithm>

#include "context.hpp"
#include "discovery/loader.hpp"
#include "discovery/start.hpp"
#include "support/log.hpp"
#include "support/process.hpp"

namespace pp::runtime {
namespace {

DeviceModel make_model(const DeviceRecord& record, const Hardware& hardware) {
  const auto figure = [&](const char* name, double otherwise) {
    const int64_t value = record.capability(name);
    return value > 0 ? static_cast<double>(value) : otherwise;
  };
  DeviceModel model;
  model.hardware = hardware.rank;
  model.in_place = record.capability(PP_CAP_HOST_MEMORY) != 0;
  if (!model.in_place) {
    model.memory_limit = hardware.memory_limit;
  }
  if (const int64_t largest = record.capability(PP_CAP_MAX_ALLOCATION); largest > 0) {
    model.max_allocation = static_cast<uint64_t>(largest);
  }
  model.lanes = figure(PP_CAP_COMPUTE_UNITS, 1) * figure(PP_CAP_LANES_PER_UNIT, 1);
  model.bytes_per_second = figure(PP_CAP_BYTES_PER_SECOND, model.bytes_per_second);
  model.fp32_per_second = figure(PP_CAP_FP32_PER_SECOND, model.fp32_per_second);
  model.fp64_per_second = figure(PP_CAP_FP64_PER_SECOND, model.fp64_per_second);
  model.link_bytes_per_second = figure(PP_CAP_LINK_BYTES_PER_SECOND, model.link_bytes_per_second);
  model.launch_seconds = figure(PP_CAP_LAUNCH_NS, 0) * 1e-9;
  model.startup_seconds = figure(PP_CAP_STARTUP_NS, 0) * 1e-9;
  model.compile_seconds = figure(PP_CAP_COMPILE_NS, 0) * 1e-9;
  return model;
}

}  // namespace

Device::Device(Context& context, const Route& route, size_t index, size_t rank, Hardware& hardware,
               Statistics& statistics, const Device* original)
    : context_(context),
      route_(route),
      original_(original),
      rank_(rank),
      id_(concat(plugin_name(), ":", index)),
      hardware_(hardware),
      statistics_(statistics),
      model_(make_model(route.record(), hardware)) {
  for (const auto& [name, value] : record().capabilities) {
    capabilities_.push_back({name.c_str(), value});
  }
  for (const std::string& target : record().binary_targets) {
    binary_targets_.push_back(target.c_str());
  }
}

Device::~Device() {
  if (!started()) {
    return;
  }
  unregister_driver(this);
  drain();
  graphs_.reset();
  timer_.close();
  transfers_.close();
  pool_.trim(0);
  queues_.close();
  plugin_.device_close(handle_);
}

pp_device_info Device::info() const {
  return {.id = id_.c_str(),
          .name = record().name.c_str(),
          .plugin = plugin_name().c_str(),
          .dialect = record().dialect.c_str(),
          .target = record().target.c_str(),
          .driver = record().driver.c_str(),
          .kind = record().kind,
          .hardware = hardware_.rank,
          .memory_bytes = record().memory_bytes,
          .capabilities = capabilities_.data(),
          .capability_count = capabilities_.size(),
          .binary_targets = binary_targets_.data(),
          .binary_target_count = binary_targets_.size(),
          .no_compiler = record().no_compiler.c_str()};
}

void Device::start_or_raise() {
  if (!started()) {
    const std::lock_guard lock(start_mutex_);
    if (!started() && !failed()) {
      try {
        open();
      } catch (const Error& error) {
        mark_failed(concat(id_, ": cannot start: ", error.what()));
      }
    }
  }
  check_alive();
}

void Device::check_alive() const {
  if (failed()) {
    fail(PP_ERROR_DEVICE, failure_);
  }
}

void Device::open() {
  const Stopwatch stopwatch(statistics_.startup_seconds);
  const Clock::time_point start = Clock::now();
  log(PP_LOG_INFO, "starting ", id_, " (", record().name, ")");
  try_start_in_helper(route_, context_.cache(), helper_path());
  plugin_ = load_plugin(route_.plugin->path);
  const uint32_t index = locate_device(route_, plugin_, context_.cache());
  if (const pp_status status = plugin_.device_open(index, &handle_); status != PP_OK) {
    fail(status, last_error());
  }
  try {
    transfers_.open();
    queues_.open();
  } catch (...) {
    transfers_.close();
    queues_.close();
    plugin_.device_close(handle_);
    throw;
  }
  register_driver(this, [this] {
    drain();
    timer_.poll();
  });
  started_.store(true, std::memory_order_release);
  context_.observers().started(*this, start);
}

pp_backend_queue* Device::create_queue() {
  pp_backend_queue* queue = nullptr;
  if (const pp_status status = plugin_.queue_create(handle_, &queue); status != PP_OK) {
    fail(status, last_error());
  }
  return queue;
}

void Device::wait(const Horizon& work) {
  check_alive();
  queues_.wait(work);
}

void Device::finish() {
  check_alive();
  queues_.finish(queues_.everything());
}

template <typename Wait>
void Device::quietly(const Wait& wait) noexcept {
  try {
    if (failed()) {
      queues_.finish_unchecked();  // a driver may still be running what came before the fault
    } else {
      wait();
    }
  } catch (const std::exception& error) {
    log_text(PP_LOG_DEBUG, error.what());
  }
}

void Device::drain(const Horizon& work) noexcept {
  quietly([&] { queues_.wait(work); });
}

void Device::drain() noexcept {
  quietly([&] { queues_.finish(queues_.everything()); });
}

void Device::report_fault() {
  if (started() && failed() && !fault_reported_.exchange(true)) {
    fail(PP_ERROR_DEVICE, failure_);
  }
}

void Device::mark_failed(const std::string& message) {
  const std::lock_guard lock(failure_mutex_);
  if (!failed()) {
    failure_ = message;
    failed_.store(true, std::memory_order_release);
    log(PP_LOG_WARNING, message);
  }
}

void Device::raise(pp_status status, const char* action) const {
  fail(status, id_, ": ", action, " failed: ", last_error());
}

void Device::raise_from_queue(pp_status status, const char* action) {
  if (status != PP_ERROR_DEVICE) {
    raise(status, action);
  }
  lose(concat("while ", action, ": ", last_error()));
}

void Device::lose(const std::string& occasion) {
  const std::string message = concat(id_, ": the device was lost ", occasion);
  // Nothing waits for a failed device, so what it may still do to host memory must end first.
  queues_.finish_unchecked();
  mark_failed(message);
  fail(PP_ERROR_DEVICE, failure_);
}

}  // namespace pp::runtime
