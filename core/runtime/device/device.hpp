// One route to a piece of hardware. Its plugin is loaded and its driver started only on demand.
//
// All of a device's work goes through one in-order queue, so work on its own memory needs no events
// or hazard tracking. Each batch of work gets a serial number, which tells later whether a wait is
// still needed.
#pragma once

#include <perfport/core.h>
#include <perfport/plugin.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "device/device_model.hpp"
#include "device/hardware.hpp"
#include "device/memory_pool.hpp"
#include "device/transfer.hpp"
#include "discovery/ranking.hpp"
#include "observe/timer.hpp"
#include "support/statistics.hpp"

struct pp_device {};

namespace pp::runtime {

class Context;
class Graphs;

class Device : public pp_device {
 public:
  // The right to enqueue, held for one batch of work.
  class Batch {
   public:
    explicit Batch(Device& device) : device_(device), lock_(device.queue_mutex_) {}
    ~Batch() { device_.submitted_.store(serial(), std::memory_order_release); }

    pp_backend_queue* queue() const { return device_.queue_; }
    uint64_t serial() const { return device_.submitted_.load(std::memory_order_relaxed) + 1; }

   private:
    Device& device_;
    std::lock_guard<std::mutex> lock_;
  };

  Device(Context& context, const Route& route, size_t rank, Hardware& hardware,
         Statistics& statistics);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  Context& context() const { return context_; }
  const std::string& id() const { return id_; }
  size_t rank() const { return rank_; }  // its place among the context's devices
  const std::string& plugin_name() const { return route_.plugin->record.name; }
  const DeviceRecord& record() const { return route_.record(); }
  const DeviceModel& model() const { return model_; }
  bool in_place() const { return model_.in_place; }
  Hardware& hardware() const { return hardware_; }
  Statistics& statistics() const { return statistics_; }
  pp_device_info info() const;

  void start() {
    if (!started() || failed()) {
      start_or_raise();
    }
  }
  bool started() const { return started_.load(std::memory_order_acquire); }

  // A device that failed to start, or had a fault, is never used again.
  bool failed() const { return failed_.load(std::memory_order_acquire); }
  const std::string& failure() const { return failure_; }  // valid once failed()

  // The rest needs a started device.
  const pp_plugin& plugin() const { return plugin_; }
  pp_backend_device* handle() const { return handle_; }
  MemoryPool& pool() { return pool_; }
  Transfers& transfers() { return transfers_; }
  Timer& timer() { return timer_; }
  // Kept for replays: made at the first need, and used only within a batch.
  std::shared_ptr<Graphs>& graphs() { return graphs_; }

  // All memory is freed through this. What was recorded under another count may name freed memory.
  void free_memory(pp_backend_memory* memory) noexcept {
    ++frees_;
    plugin_.memory_free(handle_, memory);
  }
  uint64_t frees() const { return frees_.load(); }

  // Throws the plugin's failure, naming the device and `action`.
  void check(pp_status status, const char* action) const {
    if (status != PP_OK) {
      raise(status, action);
    }
  }
  // The same for a call on the queue or an event, where a driver's failure loses the device.
  void check_queue(pp_status status, const char* action) {
    if (status != PP_OK) {
      raise_from_queue(status, action);
    }
  }

  bool has_finished(uint64_t serial) const { return completed_.load() >= serial; }
  // Whether all that was enqueued has been seen to finish.
  bool is_idle() const { return has_finished(submitted_.load()); }
  // The application may have enqueued on the device's stream, so the next finish() must wait.
  void note_foreign_work() { const Batch batch(*this); }
  void finish();
  // For clean-up. A fault is kept for whatever next uses the device.
  void drain() noexcept;
  // Throws the device's fault, the first time that it is called after one.
  void report_fault();

 private:
  void start_or_raise();
  void open();
  void mark_failed(const std::string& message);
  [[noreturn]] void raise(pp_status status, const char* action) const;
  [[noreturn]] void raise_from_queue(pp_status status, const char* action);

  Context& context_;
  const Route route_;
  const size_t rank_;
  const std::string id_;
  Hardware& hardware_;
  Statistics& statistics_;
  const DeviceModel model_;
  std::vector<pp_capability> capabilities_;
  std::vector<const char*> binary_targets_;

  std::mutex start_mutex_;
  std::atomic<bool> started_{false};
  pp_plugin plugin_{};
  pp_backend_device* handle_ = nullptr;
  pp_backend_queue* queue_ = nullptr;

  std::mutex failure_mutex_;
  std::atomic<bool> failed_{false};
  std::atomic<bool> fault_reported_{false};
  std::string failure_;

  std::mutex queue_mutex_;
  std::atomic<uint64_t> submitted_{0};
  std::atomic<uint64_t> completed_{0};

  std::atomic<uint64_t> frees_{0};
  std::shared_ptr<Graphs> graphs_;
  MemoryPool pool_{*this};
  Transfers transfers_{*this};
  Timer timer_{*this};
};

}  // namespace pp::runtime
