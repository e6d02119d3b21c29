// Devices by the names that Python's libraries and users have for them.
#pragma once

#include <string>

#include "dlpack.hpp"
#include "interpreter.hpp"

namespace pp::python {

// A GPU's stream. On a CPU it is null, and ordering with it means waiting.
struct Stream {
  pp_device* device;
  void* handle;

  bool operator==(const Stream&) const = default;
};

// What `device=` says, which may be a string, a perfport.Device or a torch.device.
std::string device_name(nb::handle device);

// One device. "auto" and lists are refused.
pp_device* find_device(const std::string& name);

// That on which the core shares host memory.
pp_device* host_device();

bool is_host(dlpack::Place place);

// Null if no plugin serves such memory.
pp_device* device_at(dlpack::Place place);

// The host, for a device whose memory DLPack cannot name.
dlpack::Place place_of(pp_device* device);

const char* id_of(pp_device* device);

// Dictionaries of the fields of perfport.Device and perfport.Plugin.
nb::list list_devices();
nb::list list_plugins();

}  // namespace pp::python
