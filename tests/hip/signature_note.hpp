// The note in which AMD's compiler describes a code object's kernels, for stand-ins to append.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pp::test {

struct KernelSignature {
  std::string name;
  uint32_t max_group_size = 0;
  std::vector<uint32_t> parameter_sizes;
};

// The description is MessagePack. The tags used are 0x8N, a map; 0xdc, an array; 0xcd, a number;
// and 0xda, text.
inline std::string signature_note(const std::vector<KernelSignature>& kernels) {
  const auto tagged = [](char tag, size_t number) {
    return std::string{tag, static_cast<char>(number >> 8), static_cast<char>(number)};
  };
  const auto text = [&](const std::string& value) { return tagged('\xda', value.size()) + value; };
  std::string packed = '\x81' + text("amdhsa.kernels") + tagged('\xdc', kernels.size());
  for (const auto& [name, max_group_size, sizes] : kernels) {
    packed += '\x83' + text(".name") + text(name);
    packed += text(".max_flat_workgroup_size") + tagged('\xcd', max_group_size);
    packed += text(".args") + tagged('\xdc', sizes.size());
    for (const uint32_t size : sizes) {
      packed += '\x82' + text(".size") + tagged('\xcd', size);
      packed += text(".value_kind") + text("by_value");
    }
  }
  const uint32_t header[] = {7, static_cast<uint32_t>(packed.size()), 32};
  return std::string(reinterpret_cast<const char*>(header), sizeof header) +
         std::string("AMDGPU\0\0", 8) + packed;
}

}  // namespace pp::test
