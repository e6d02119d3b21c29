#include "discovery.hpp"

#include <algorithm>
#include <perfport/sdk/host.hpp>

#include "driver.hpp"
#include "target.hpp"

namespace pp::cuda {
namespace {

// What good kernels reach of the datasheet's figures.
constexpr double kShareOfBandwidth = 0.9;
constexpr double kShareOfArithmetic = 0.75;

sdk::Rates rates_of(const Driver& api, CUdevice device) {
  const auto get = [&](CUdevice_attribute name) -> double { return api.attribute(device, name); };
  const double major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  const double minor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  const double fp32_lanes = major == 7 || (minor == 0 && (major == 6 || major == 8)) ? 64 : 128;

  // Clocks are in kHz. Memory transfers twice a cycle, and a multiply-add is two operations.
  sdk::Rates rates;
  rates.bytes = kShareOfBandwidth * 2e3 * get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
  if (rates.bytes == 0) {  // A GPU that shares the host's memory may report no clock for it.
    rates.bytes = sdk::query_host_cpu().rates().bytes;
  }
  rates.fp32 = kShareOfArithmetic * 2e3 * get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) * fp32_lanes *
               get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  rates.fp64 =
      rates.fp32 / std::max(get(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO), 1.0);
  return rates;
}

sdk::Description describe(const Driver& api, int ordinal) {
  CUdevice device = 0;
  api.check(api.device_get(&device, ordinal), "querying a device");
  char name[256] = {};
  api.check(api.device_name(name, sizeof name - 1, device), "querying a device");
  size_t memory_bytes = 0;
  api.check(api.device_memory(&memory_bytes, device), "querying a device");
  CUuuid uuid{};
  api.check(api.device_uuid(&uuid, device), "querying a device");
  unsigned char uuid_bytes[sizeof uuid.bytes];
  std::ranges::copy(uuid.bytes, uuid_bytes);

  const auto get = [&](CUdevice_attribute attribute) { return api.attribute(device, attribute); };
  const sdk::Rates rates = rates_of(api, device);
  sdk::Description card = describe_card(
      get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
          get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      {.compute_units = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
       .lanes_per_unit = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
       .cache_bytes = get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
       .dynamic_shared_bytes = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)});
  card.name = name;
  card.driver = "CUDA " + api.version();
  card.memory_bytes = memory_bytes;
  card.uuid = sdk::format_uuid(uuid_bytes);
  card.pci_address = sdk::format_pci_address(get(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                                             get(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                                             get(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID), 0);
  card.capabilities.insert(card.capabilities.end(),
                           {
                               {PP_CAP_MAX_ALLOCATION, static_cast<int64_t>(memory_bytes)},
                               {PP_CAP_BYTES_PER_SECOND, static_cast<int64_t>(rates.bytes)},
                               {PP_CAP_FP32_PER_SECOND, static_cast<int64_t>(rates.fp32)},
                               {PP_CAP_FP64_PER_SECOND, static_cast<int64_t>(rates.fp64)},
                               {PP_CAP_LINK_BYTES_PER_SECOND, 10'000'000'000},
                               {PP_CAP_LAUNCH_NS, 3'500},
                               {PP_CAP_REPLAY_NS, 1'100},
                               {PP_CAP_STARTUP_NS, 300'000'000},
                               {PP_CAP_COMPILE_NS, 60'000'000},
                           });
  return card;
}

}  // namespace

std::vector<sdk::Description> describe_devices() {
  const Driver& api = driver();
  int count = 0;
  api.check(api.device_count(&count), "counting devices");
  if (count == 0) {
    api.fail(CUDA_ERROR_NO_DEVICE, "counting devices");
  }
  std::vector<sdk::Description> descriptions;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    descriptions.push_back(describe(api, ordinal));
  }
  return descriptions;
}

}  // namespace pp::cuda
