#pragma once

#include <perfport/core.h>

#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ahead/targets.hpp"
#include "device/device.hpp"
#include "discovery/discovery.hpp"
#include "memory/loans.hpp"
#include "observe/observers.hpp"
#include "support/counted.hpp"
#include "support/error.hpp"
#include "tuning/tuners.hpp"

struct pp_context {};

namespace pp::runtime {

class Placement;

constexpr std::string_view kAllDevices = "all";
bool is_list(std::string_view name);  // of devices

class Context : public pp_context, public Counted<Context> {
 public:
  explicit Context(const pp_context_desc& desc);
  ~Context();

  // The first call of any of these finds the plugins, and the answers never change afterwards.
  std::span<const Plugin> plugins();
  std::span<const std::unique_ptr<Device>> devices();
  Device* find_device(std::string_view name);  // null for "auto" and "all"; the first of a list
  std::vector<Device*> find_devices(const char* name);  // in split/device_lists.cpp
  const std::string& device_setting() const { return pinned_name_; }
  Device* pinned_device();
  Placement& placement() {
    devices();
    return *placement_;
  }
  bool has_discovered() const { return discovered_.load(std::memory_order_acquire); }

  // For a context with no device: each plugin's reason, or where plugins were looked for.
  std::string explain_no_device();
  std::string list_unusable_plugins();  // each on a new line, with its reason

  void check_owns(const Device& device) const {
    require(&device.statistics() == &statistics_, "device ", device.id(),
            " belongs to another context");
  }

  void finish();

  const DiskCache& cache() const { return cache_; }
  Statistics& statistics() { return statistics_; }
  Loans& loans() { return loans_; }
  Targets& targets() { return targets_; }
  Observers& observers() { return observers_; }
  Tuners& tuners() { return tuners_; }

  pp_tuning tuning() const { return tuning_.load(std::memory_order_relaxed); }
  void set_tuning(pp_tuning tuning);

 private:
  void discover(std::string_view wanted);
  void add_hardware(const std::vector<Route>& routes);
  void add_logical_devices();
  Device* look_up(std::string_view name) const;
  [[noreturn]] void raise_no_such_device(std::string_view name);
  std::string list_devices();

  const std::vector<std::string> plugin_folders_;
  const Mask mask_;
  const std::string pinned_name_;
  const uint64_t memory_limit_;
  const DiskCache cache_;
  Statistics statistics_;
  std::atomic<pp_tuning> tuning_{PP_TUNING_ON};
  Observers observers_;  // outlives the devices, which report to it as they close
  Loans loans_;
  Targets targets_{plugin_folders_, mask_};

  std::mutex discovery_mutex_;
  std::atomic<bool> discovered_{false};
  std::atomic<Device*> pinned_{nullptr};
  std::vector<Plugin> plugins_;
  std::shared_ptr<Placement> placement_;  // outlives the devices, whose timers report to it
  std::deque<Hardware> hardware_;
  std::vector<std::unique_ptr<Device>> devices_;
  Tuners tuners_;  // goes before the devices do
};

}  // namespace pp::runtime
