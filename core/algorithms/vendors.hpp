// The vendor libraries of plugin_algorithms.h.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "task.hpp"

namespace pp::algorithms {

// One library, on one device.
struct Vendor {
  std::string name;
  pp_vendor_library table = {};
  void* state = nullptr;
  std::string failure;  // why it cannot be used, if it cannot

  // Adds its plan to `plans`, unless that is null, or gives why it declines. The launch's scalars
  // are as for the portable variant.
  std::string offer(const Task& task, const char* dialect, pp_plan_list* plans) const;

  // Whether it takes the task, and wants to run it before tuning has measured anything.
  bool is_default(const Task& task) const;
};

class Vendors {
 public:
  explicit Vendors(pp_context* context) : context_(context) {}
  Vendors(const Vendors&) = delete;
  ~Vendors();

  // By name. They are opened when first asked for, which starts the device if there are any.
  const std::deque<Vendor>& of(pp_device* device);

 private:
  pp_context* context_;
  std::mutex mutex_;
  std::map<pp_device*, std::deque<Vendor>> opened_;
};

}  // namespace pp::algorithms
