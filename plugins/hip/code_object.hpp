// What a code object says about its kernels. HIP has no function that tells.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace pp::hip {

struct Signature {
  std::vector<uint64_t> parameter_sizes;
  uint64_t max_group_size = 0;
};

// By entry point; empty if the description is out of reach, as in a compressed bundle. Throws for
// a damaged file, which the runtime would read past the end of, since it is never told the size.
std::map<std::string, Signature> read_signatures(std::string_view binary);

}  // namespace pp::hip
