// One route to a piece of hardware. Its plugin is loaded and its driver started only on demand.
//
// Work is enqueued in batches. Each gets a serial number, which tells later whether a wait is still
// needed.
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
#include "device/peers.hpp"
#include "device/queues.hpp"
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
  // The right to enqueue, held for one batch of work. A device has one batch at a time.
  class Batch {
   public:
    // A barrier: it follows all the device's earlier work, and precedes all that comes later.
    explicit Batch(Device& device)
        : Batch(device, {.is_long = true, .is_alone = true, .is_barrier = true}) {}
    Batch(Device& device, const Order& order)
        : queues_(device.queues_), serial_(queues_.begin(order)), marks_end_(order.marks_end) {}
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch() { queues_.end(serial_, marks_end_); }

    pp_backend_queue* queue() const { return queues_.handle(serial_); }
    uint64_t serial() const { return serial_; }

   private:
    Queues& queues_;
    const uint64_t serial_;
    const bool marks_end_;
  };

  // `index` is the second half of its id. A logical device has an `original`.
  Device(Context& context, const Route& route, size_t index, size_t rank, Hardware& hardware,
         Statistics& statistics, const Device* original = nullptr);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  Context& context() const { return context_; }
  const std::string& id() const { return id_; }
  size_t rank() const { return rank_; }  // its place among the context's devices
  const Route& route() const { return route_; }
  const Device* original() const { return original_; }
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
  pp_backend_queue* create_queue();
  Queues& queues() { return queues_; }
  MemoryPool& pool() { return pool_; }
  Transfers& transfers() { return transfers_; }
  Peers& peers() { return peers_; }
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
  // And for a wait, after whose failure nothing is known of the work that was queued.
  void check_wait(pp_status status) {
    if (status != PP_OK) {
      raise_from_queue(PP_ERROR_DEVICE, "waiting for its work");
    }
  }

  // Whether the host has seen the work finish.
  bool has_finished(uint64_t serial) const { return queues_.has_finished(serial); }
  bool has_finished(const Horizon& work) const { return queues_.unfinished(work).latest() == 0; }
  bool is_idle() const { return has_finished(queues_.everything()); }
  // The application may have enqueued on the device's stream. Returns a serial that follows that.
  uint64_t note_foreign_work() { return queues_.skip(); }
  void wait(const Horizon& work);
  void finish();
  // For clean-up. A fault is kept for whatever next uses the device.
  void drain(const Horizon& work) noexcept;
  void drain() noexcept;
  // Throws the device's fault, the first time that it is called after one.
  void report_fault();
  // Marks it as failed, and throws.
  [[noreturn]] void lose(const std::string& occasion);

 private:
  void start_or_raise();
  void open();
  void check_alive() const;
  template <typename Wait>
  void quietly(const Wait& wait) noexcept;
  void mark_failed(const std::string& message);
  [[noreturn]] void raise(pp_status status, const char* action) const;
  [[noreturn]] void raise_from_queue(pp_status status, const char* action);

  Context& context_;
  const Route route_;
  const Device* const original_;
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

  std::mutex failure_mutex_;
  std::atomic<bool> failed_{false};
  std::atomic<bool> fault_reported_{false};
  std::string failure_;

  Queues queues_{*this};
  std::atomic<uint64_t> frees_{0};
  std::shared_ptr<Graphs> graphs_;
  MemoryPool pool_{*this};
  Transfers transfers_{*this};
  Peers peers_{*this};
  Timer timer_{*this};
};

}  // namespace pp::runtime
