#include "vulkan.hpp"

#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>

namespace pp::webgpu {
namespace {

#define PP_VULKAN(name) reinterpret_cast<PFN_##name>(find_(instance_, #name))

// It is never destroyed, since some drivers then unload under wgpu's instance.
class Instance {
 public:
  Instance() {
    void* loader = dlopen("libvulkan.so.1", RTLD_NOW);
    find_ = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
        loader != nullptr ? dlsym(loader, "vkGetInstanceProcAddr") : nullptr);
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application};
    if (find_ == nullptr || PP_VULKAN(vkCreateInstance)(&info, nullptr, &instance_) != VK_SUCCESS) {
      throw sdk::Error(PP_ERROR_NO_DEVICE, "cannot start Vulkan 1.1",
                       "install a newer libvulkan1 and Vulkan driver");
    }
  }

  std::vector<VkPhysicalDevice> devices() const {
    uint32_t count = 0;
    PP_VULKAN(vkEnumeratePhysicalDevices)(instance_, &count, nullptr);
    std::vector<VkPhysicalDevice> all(count);
    PP_VULKAN(vkEnumeratePhysicalDevices)(instance_, &count, all.data());
    all.resize(count);
    return all;
  }

  bool is_beneath(VkPhysicalDevice device, const Adapter& adapter) const {
    VkPhysicalDeviceProperties basics{};
    PP_VULKAN(vkGetPhysicalDeviceProperties)(device, &basics);
    return basics.vendorID == adapter.vendor && basics.deviceID == adapter.model &&
           basics.deviceName == adapter.name;
  }

  Card describe(VkPhysicalDevice device, const Adapter& adapter) const {
    Card card{.memory_bytes = largest_heap(device)};
    card.subgroup_width = query<VkPhysicalDeviceSubgroupProperties>(
                              device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES)
                              .subgroupSize;
    if (has_extension(device, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) {
      const auto units = query<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
          device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV);
      card.compute_units = units.shaderSMCount;
      card.lanes_per_unit = units.shaderWarpsPerSM * card.subgroup_width;
    } else if (has_extension(device, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) {
      card.compute_units =
          query<VkPhysicalDeviceShaderCoreProperties2AMD>(
              device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD)
              .activeComputeUnitCount;
    }
    if (has_extension(device, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME)) {
      const auto bus = query<VkPhysicalDevicePCIBusInfoPropertiesEXT>(
          device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT);
      card.pci_address =
          sdk::format_pci_address(bus.pciDomain, bus.pciBus, bus.pciDevice, bus.pciFunction);
    }
    // Mesa makes up UUIDs of its own, which would set a card apart from its other routes.
    if (adapter.driver.starts_with("NVIDIA")) {
      card.uuid = sdk::format_uuid(query<VkPhysicalDeviceIDProperties>(
                                       device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES)
                                       .deviceUUID);
    }
    return card;
  }

 private:
  template <typename Properties>
  Properties query(VkPhysicalDevice device, VkStructureType type) const {
    Properties wanted{.sType = type};
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &wanted};
    PP_VULKAN(vkGetPhysicalDeviceProperties2)(device, &all);
    return wanted;
  }

  bool has_extension(VkPhysicalDevice device, std::string_view name) const {
    uint32_t count = 0;
    PP_VULKAN(vkEnumerateDeviceExtensionProperties)(device, nullptr, &count, nullptr);
    std::vector<VkExtensionProperties> all(count);
    PP_VULKAN(vkEnumerateDeviceExtensionProperties)(device, nullptr, &count, all.data());
    return std::ranges::any_of(all, [&](const auto& each) { return each.extensionName == name; });
  }

  uint64_t largest_heap(VkPhysicalDevice device) const {
    VkPhysicalDeviceMemoryProperties memory{};
    PP_VULKAN(vkGetPhysicalDeviceMemoryProperties)(device, &memory);
    uint64_t largest = 0;
    for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount)) {
      if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) {
        largest = std::max<uint64_t>(largest, heap.size);
      }
    }
    return largest;
  }

  PFN_vkGetInstanceProcAddr find_ = nullptr;
  VkInstance instance_ = nullptr;
};

}  // namespace

// wgpu keeps Vulkan's order, so equal cards pair off in turn.
std::vector<Card> find_cards(const std::vector<Adapter>& adapters) {
  static const Instance instance;
  std::vector<VkPhysicalDevice> unmatched = instance.devices();
  std::vector<Card> cards;
  for (const Adapter& adapter : adapters) {
    const auto found = std::ranges::find_if(
        unmatched, [&](VkPhysicalDevice device) { return instance.is_beneath(device, adapter); });
    if (found == unmatched.end()) {
      // Without its identity, a card that the user has hidden could come back.
      throw sdk::Error(PP_ERROR_NO_DEVICE, "Vulkan does not list wgpu's " + adapter.name,
                       "set VK_DRIVER_FILES to the manifest of one driver");
    }
    cards.push_back(instance.describe(*found, adapter));
    unmatched.erase(found);
  }
  return cards;
}

}  // namespace pp::webgpu
