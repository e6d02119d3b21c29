// A plugin of separate cards that run real C code in the background, as slowly as the environment
// asks. A variable with commas gives each device its own value; the last serves the rest.
//
//   PACED_DEVICES   how many; none by default
//   PACED_SLOWDOWN  a kernel takes so many times its processor time
//   PACED_LINK      bytes a second, of copies that enter or leave a device
//   PACED_BULK      bytes from which a copy is not slowed, so that a run soon has its data
//   PACED_MEMORY    bytes
//   PACED_PEERS     0 if devices cannot copy from each other
//   PACED_FAULT     the number of the dispatch that fails, from 1
#pragma once

#include <cstdint>
#include <perfport/sdk/host.hpp>
#include <sstream>
#include <string>

namespace pp::paced {

inline double setting(const char* name, uint32_t device, double usual) {
  std::istringstream values(sdk::environment_variable(name));
  std::string value;
  for (uint32_t i = 0; i <= device && std::getline(values, value, ','); ++i) {
    usual = std::stod(value);
  }
  return usual;
}

}  // namespace pp::paced
