// A context's planner, joined to its real devices and to the history on disk.
#pragma once

#include <deque>

#include "device/device.hpp"
#include "observe/observers.hpp"
#include "placement/history.hpp"
#include "placement/planner.hpp"

namespace pp::runtime {

class Placement final : public SpanSink, public std::enable_shared_from_this<Placement> {
 public:
  Placement(Context& context, std::span<const std::unique_ptr<Device>> devices);

  // The planner, for as long as this lives. Nothing that waits or takes a lock may happen then.
  class Access {
   public:
    explicit Access(Placement& placement);
    Planner* operator->() const { return &planner_; }

   private:
    Planner& planner_;
    std::lock_guard<std::mutex> lock_;
  };
  Access planner() { return Access(*this); }
  bool is_clocking() const { return planner_.is_clocking(); }

  // Before a kernel's launch: reads its history, the first time.
  void prepare(Kernel& kernel);
  // Stores its history.
  void retire(KernelSites& kernel) noexcept;
  // Once a device has started: programs often exit with their handles alive.
  void watch_exit();
  // Before the devices go.
  void close() noexcept;

  Receiver receiver_for(Ticket ticket, double amount);
  void take(const Span& span, const Receiver& receiver) noexcept override;
  // Collects the times that have arrived; from `awaited`, all of them.
  void collect(const Device* awaited = nullptr) noexcept;

  // Does nothing unless the device is started, idle and not yet calibrated.
  void calibrate(Device& device) noexcept;
  bool needs_calibration(const Device& device) const;

  // As pp_kernel_predict.
  double predict(Kernel& kernel, const Device& device, const pp_work& work);
  Profile profile_of(const Device& device);
  // Calls change(Calibration&), unless nothing is being learnt.
  template <typename Change>
  void amend(const Device& device, const Change& change) {
    if (const Access access = planner(); access->is_learning()) {
      change(access->profiles()[device.rank()].measured);
      members_[device.rank()].is_changed = true;
    }
  }

 private:
  struct Member {
    explicit Member(Device& member);

    Device& device;
    History history;
    std::atomic<bool> is_calibrated{false};  // in this context
    std::atomic<bool> has_stored_calibration{false};
    bool is_changed = false;  // its calibration, since it was stored
  };

  void load_calibrations();
  void store_calibrations();
  void store(KernelSites& kernel);
  void store_at_exit() noexcept;

  Context& context_;
  std::deque<Member> members_;  // by rank
  Planner planner_;
  std::once_flag calibrations_loaded_;
  std::once_flag exit_watched_;
  std::mutex kernels_mutex_;  // taken before the planner's
  std::vector<KernelSites*> kernels_;
};

}  // namespace pp::runtime
