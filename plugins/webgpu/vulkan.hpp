// What WebGPU does not say of an adapter, from the Vulkan device beneath it.
#pragma once

#include "driver.hpp"

namespace pp::webgpu {

// Empty or 0 where it is not known.
struct Card {
  std::string uuid;
  std::string pci_address;
  uint64_t memory_bytes = 0;
  int64_t compute_units = 0;
  int64_t lanes_per_unit = 0;
  int64_t subgroup_width = 0;
};

// One for each adapter.
std::vector<Card> find_cards(const std::vector<Adapter>& adapters);

}  // namespace pp::webgpu
