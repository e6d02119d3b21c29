// A rank's device, and what MPI can do with it.
#pragma once

#include "failure.hpp"

namespace pp::mpi {

// As pp_mpi_find_device, for the rank that has this place on its node.
pp_device* choose_device(pp_context* context, const char* name, int place);

pp_device_info describe(const pp_device* device);

// Whether MPI accepts pointers into the device's memory.
bool takes_pointers_of(const pp_device* device);

// MPI finds a CUDA pointer's card through the calling thread's context.
class CurrentDevice {
 public:
  explicit CurrentDevice(pp_device* device);
  CurrentDevice(const CurrentDevice&) = delete;
  ~CurrentDevice();

 private:
  int (*pop_)(void**) = nullptr;
};

}  // namespace pp::mpi
