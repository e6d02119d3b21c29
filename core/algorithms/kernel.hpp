// An algorithm for some types, as a kernel of the core whose variants are the vendors' and ours.
#pragma once

#include "portable.hpp"
#include "vendors.hpp"

namespace pp::algorithms {

class Kernel {
 public:
  // `variant` is the only one to offer, unless it is empty.
  Kernel(pp_context* context, Vendors& vendors, const Task& task, std::string variant);
  Kernel(const Kernel&) = delete;

  // Completes a launch that has its arguments, makes it, and gives the device.
  pp_device* launch(const Task& task, pp_launch_desc& launch) const;

  // After that launch.
  const char* variant_in_use(pp_device* device, const pp_launch_desc& launch) const;

 private:
  // Null if the portable variant comes first, or nothing can run.
  const Vendor* first_vendor(const Task& task, pp_device* device) const;
  void provide(const Task& task, pp_device* device, pp_plan_list* plans) const;
  void propose(const Task& task, pp_device* device, std::string_view wanted,
               pp_plan_list* plans) const;

  Vendors& vendors_;
  std::string variant_;
  std::unique_ptr<Portable> portable_;
  KernelHandle handle_;  // goes first, which waits for the threads that call `propose`
};

}  // namespace pp::algorithms
